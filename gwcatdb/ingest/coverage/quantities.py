"""Which quantities each search's triggers cover. A few rows never decide that unless the user says so."""

import logging
from collections import Counter
from collections.abc import Collection
from functools import cache

import pandas as pd

from gwcatdb.domain.content import Declared
from gwcatdb.domain.coverage import Pair, describe_pairs, pipelines_of
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.frames import places
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import DETECTOR_QUANTITIES, QUANTITIES, printed_quantity
from gwcatdb.ingest.coverage.far_cut import FEWEST_FOR_A_BULK, FEWEST_PLAIN
from gwcatdb.ingest.previous_revision import NETWORK_INPUTS, Previous

log = logging.getLogger(__name__)


class _Counts(Counter[Pair]):
    """How many of each search's triggers have each quantity."""

    @classmethod
    def of(cls, triggers: pd.DataFrame) -> "_Counts":
        given = [each for each in QUANTITIES if each in triggers and triggers[each].first_valid_index() is not None]
        sums = triggers[given].notna().groupby(triggers["pipeline"]).sum()
        return cls({Pair(each, name): n for each, row in sums.to_dict("index").items() for name, n in row.items() if n})  # type: ignore[arg-type]

    def n_triggers(self, pair: Pair) -> int:
        return self[Pair(pair.pipeline, "far_hz")]

    def is_whole(self, pair: Pair) -> bool:
        return self[pair] == self.n_triggers(pair)

    def is_usual(self, pair: Pair) -> bool:
        return self[pair] > self.n_triggers(pair) / 2

    def carried(self) -> set[Pair]:
        # A detector that was not observing leaves its columns empty, so any value will do there.
        return {pair for pair in self if self.is_whole(pair) or pair.quantity in DETECTOR_QUANTITIES}


def carried_pairs(triggers: pd.DataFrame) -> set[Pair]:
    """What the triggers carry by themselves, with notes on what they lack. Nothing is refused."""
    counts = _Counts.of(triggers)
    _report_lacking(triggers, counts, pairs := counts.carried())
    return pairs


def covered_pairs(triggers: pd.DataFrame, declared: Declared, previous: Previous | None) -> set[Pair]:
    """The pairs that a revision covers. It refuses an input that would be lost because a few triggers lack it."""
    counts, before = _Counts.of(triggers), previous.revision.coverage.pairs if previous else frozenset()
    uncovered, is_small = declared.uncovered, len(triggers) < FEWEST_FOR_A_BULK
    pairs = counts.carried() - set(uncovered)

    @cache
    def earlier() -> _Counts:
        return _Counts.of(previous.triggers) if previous else _Counts()

    def is_slip(pair: Pair) -> bool:
        if pair in before:
            # A quantity that goes from all of a search's triggers was meant to go.
            return bool(counts[pair]) or (not is_small and 0 < counts.n_triggers(pair) < FEWEST_PLAIN)
        return counts.is_usual(pair) and not earlier().is_usual(pair)

    lost = {*counts, *before} - pairs - set(uncovered)
    slips = sorted(pair for pair in lost if pair.quantity in NETWORK_INPUTS and is_slip(pair))
    _refuse_lacking(triggers, slips, declared)
    if previous and "coverage" not in declared.confirmed and (gains := pairs - before):
        if narrow := _narrow_gains(gains, counts, earlier(), pipelines_of(before), is_small=is_small):
            log.warning(
                "Still not covered, as in %s, since so few rows have changed: %s. To take that in, which moves every "
                "score, declare --confirm coverage.",
                previous.revision, describe_pairs(narrow),
            )  # fmt: skip
        pairs -= set(narrow)
    _report_lacking(triggers, counts, pairs)
    return pairs


def _narrow_gains(
    gains: set[Pair], counts: _Counts, earlier: _Counts, stored: Collection[str], *, is_small: bool
) -> list[Pair]:
    """The gains that hardly any trigger has, or that hardly any lacked when the last revision did without them."""
    fewest = 1 if is_small else FEWEST_PLAIN
    return sorted(
        pair
        for pair in gains
        if pair.pipeline in stored
        and (counts[pair] < fewest or (earlier[pair] and earlier.n_triggers(pair) - earlier[pair] < fewest))
    )


def _lacking(triggers: pd.DataFrame, pair: Pair) -> pd.DataFrame:
    return triggers[(triggers["pipeline"] == pair.pipeline) & triggers[pair.quantity].isna()]


def _refuse_lacking(triggers: pd.DataFrame, pairs: list[Pair], declared: Declared) -> None:
    if pairs:
        rows = pd.concat([_lacking(triggers, pair) for pair in pairs]).drop_duplicates(["file", "row"])
        option = declared.uncovered_option(map(".".join, pairs))
        raise RefusedError(
            f"{places(rows)}: {describe_pairs(pairs)} is missing from {counted(len(rows), 'trigger')}, though others "
            "have it. The models would lose that input for every candidate. Fill it in or remove the "
            f"{'rows' if len(rows) > 1 else 'row'} or, to go on without the input, declare {option}."
        )


def _report_lacking(triggers: pd.DataFrame, counts: _Counts, pairs: set[Pair]) -> None:
    for pair in (pair for pair in counts if pair not in pairs and not counts.is_whole(pair)):
        lacking = _lacking(triggers, pair)
        log.warning(
            "The %s of %s counts as not covered, because it is missing from %s: %s.",
            printed_quantity(pair.quantity), printed_pipeline(pair.pipeline),
            counted(len(lacking), "trigger"), places(lacking),
        )  # fmt: skip
    # Nearly every search reports one, so its absence is likelier than any other to be a misspelt header.
    if without := sorted({each for each, _ in counts if not counts[Pair(each, "snr")]}):
        log.warning(
            "The SNR of %s counts as not covered, because no trigger has one. If a column holds it, name that snr "
            "or, in a wide table, snr_%s.",
            listed(map(printed_pipeline, without)), without[0],
        )  # fmt: skip
