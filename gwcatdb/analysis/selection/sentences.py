"""What a selection says of its method, of each release's part, and of what it left out."""

from collections.abc import Iterator, Mapping, Sequence

from gwcatdb.analysis.selection.parts import Part
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import RETRACTED
from gwcatdb.domain.rates import listed_rates
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.reviews import REJECTED

_WHY_LEFT_OUT = {REJECTED: "review has rejected them", RETRACTED: "GraceDB has retracted them"}


class Detail(str):
    """A sentence that belongs in the full account, and not in the few lines of the answer."""

    __slots__ = ()


def versions_of(parts: Sequence[Part]) -> str:
    return listed(dict.fromkeys(str(part.run.version) for part in parts))


def baseline_sentence(registry: Registry, parts: Sequence[Part]) -> str:
    lacking = listed(
        part.run.revision for part in parts if not part.gives_odds and not registry.combined_run(part.run.revision)
    )
    return (
        f"This is the baseline, over the pipelines of {versions_of(parts)}. `combined` weighs all the searches"
        f"{lacking and f', but has not scored {lacking}'}."
    )


def part_sentences(part: Part, is_alone: bool, is_baseline: bool) -> Iterator[str]:
    revision, pipelines = part.run.revision, part.run.version.pipelines
    if not is_alone:
        yield Detail(f"{revision} gives {part.n_selected:,}.")
    if part.is_refitted and not is_baseline:
        yield Detail(
            f"For {'this' if is_alone else 'its'} live time the q-values, unlike the stored p_astro, take the "
            f"significant signals to come at {listed_rates(part.rates)}."
        )
    has_gaps = any(part.livetime.in_gaps_s(revision.coverage, pipeline) for pipeline in pipelines)
    assumption = (
        f"{'The' if is_alone else 'Its'} figures assume honest FARs from {counted(len(pipelines), 'pipeline')} over "
        f"{part.livetime}{', less the gaps in their coverage' if has_gaps else ''}."
    )
    yield assumption if is_alone else Detail(assumption)
    if part.n_claimed:
        left = f"about {part.livetime_days:,.1f} of those days" if part.livetime_days else "none of those days"
        yield (
            f"Time that two releases searched belongs to the first one named, which leaves {revision} {left}, and "
            f"{revision.n_candidates - part.n_claimed:,} of its {counted(revision.n_candidates, 'candidate')}."
        )
    if part.doubt:
        yield f"{part.doubt.removesuffix('.')}; check --livetime-days."


def left_out_sentences(left_out: Mapping[str, str]) -> Iterator[str]:
    for reason, why in _WHY_LEFT_OUT.items():
        if events := [event for event, its_reason in left_out.items() if its_reason == reason]:
            yield f"Left out, since {why}: {listed(events, most=10)}."


def hindrance_sentence(part: Part, is_alone: bool) -> str:
    needed = "without --livetime-days" if is_alone else "until `curate --livetime-days` declares its live time"
    remedy = " If the FARs are too low, `curate --far-factor` declares that." if part.has_excess else ""
    return f"{part.hindrance}, so nothing can be selected from it {needed}.{remedy}"
