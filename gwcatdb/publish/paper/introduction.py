"""The appendix's text: what the tables hold, and each caveat once."""

from collections.abc import Mapping, Sequence

from gwcatdb.domain.caveats import MEANING_OF_CONFIDENCE
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.thresholds import SECURE_P_ASTRO
from gwcatdb.domain.verdicts import TAKEN_FROM
from gwcatdb.output.latex import Latex, join
from gwcatdb.output.table import Table
from gwcatdb.publish.limitations import pairs_sentence
from gwcatdb.publish.paper.caveats import beside_sentence, flattery_sentence, sentence, simulation_clause
from gwcatdb.publish.paper.fields import P_ASTRO, typeset
from gwcatdb.publish.paper.macros import totals
from gwcatdb.publish.paper.method import combined_method
from gwcatdb.publish.report import Report

#: The tables of each kind, of which there is one for each group of releases.
Tables = Mapping[str, Sequence[Table]]


def introduction(report: Report, tables: Tables, *, has_figure: bool) -> list[Latex]:
    """The paragraphs that open the appendix."""
    figure = Latex(r" (Fig.~\ref{fig:confidence})" if has_figure else "")
    paragraphs = [
        _catalogue(report, tables, Latex("") if report.columns else figure),
        _releases(report),
        combined_method(report),
        _lists(report, tables, figure) if report.list_names else Latex(""),
        _caveats(report, tables),
    ]
    return list(filter(None, paragraphs))


def _catalogue(report: Report, tables: Tables, figure: Latex) -> Latex:
    counts, is_combined = totals(report), any(each.combined_run for each in report.candidate_tables)
    is_given = any(each.triggers["p_astro"].notna().any() for each in report.candidate_tables)
    n_accepted = sum(row["candidate_id"] not in row["table"].likely_ids for row in report.catalogue())
    sources = ["one search"] if is_given or not is_combined else []
    if is_combined:
        sources.append("all the searches combined")
    return join(
        Latex("Of the %s, %s in the catalogue%s. It takes those with a %s of %s or more in %s%s.").fill(
            counted(counts["Candidates"], "candidate"),
            _subject(counts["Catalogue"], "is", "are"),
            _references(tables, "catalogue"),
            P_ASTRO,
            report.options.p_astro_threshold,
            " or in ".join(sources),
            f", and {n_accepted:,} more that the editors have accepted" if n_accepted else "",
        ),
        report.left_out
        and Latex("The catalogue, the lists and their counts leave out %s%s.").fill(
            report.left_out_clause, _references(tables, "rejected")
        ),
        figure and is_combined and Latex("We plot the combined %s against the best%s.").fill(P_ASTRO, figure),
        "selection" in tables and _selection(report, tables),
        "sensitivity" in tables
        and Latex("Injections give the sensitive volume-time%s.").fill(_references(tables, "sensitivity")),
    )


def _releases(report: Report) -> Latex:
    unscored = listed(report.name_of(each.revision) for each in report.candidate_tables if not each.runs)
    return join(
        report.sharing_sentence,
        report.trials_sentence,
        unscored and f"We take the figures of {unscored} as published, and add no score.",
        typeset(report.without_p_astro_sentence),
    )


def _selection(report: Report, tables: Tables) -> Latex:
    [table] = tables["selection"]
    if not table.records:
        return join(table.when_empty)
    return Latex("At a false discovery rate of %s, %s selected%s.").fill(
        f"{100 * (report.options.fdr or 0):g}%",
        _subject(len(table.records), "is", "are"),
        _references(tables, "selection"),
    )


def _lists(report: Report, tables: Tables, figure: Latex) -> Latex:
    counts = totals(report)
    pipelines = sorted({name for column in report.columns for run in column.runs for name in run.version.pipelines})
    opening = Latex(
        "Following Malz, Russell, Ashton and Colombo (arXiv:2607.07272), we give a confidence from %s to the %s found "
        "by %s, and compare it with the maximum %s of those searches%s."
    ).fill(
        listed(each.heading for each in report.columns),
        counted(counts["Scored"], "candidate"),
        listed(map(printed_pipeline, pipelines), word="or"),
        P_ASTRO,
        figure,
    )
    if not any(each.can_list for each in report.candidate_tables):
        return join(
            opening, Latex("None has a known %s from them, so none can be up-ranked or down-ranked.").fill(P_ASTRO)
        )

    def plain(name: str, verb: str, count: int) -> Latex:
        if not count:
            return join(f"No candidate is {name}{' by every model' if report.options.unanimous else ''}.")
        return Latex("We %s %s%s: %s.").fill(
            verb,
            counted(count, "candidate"),
            _references(tables, name),
            typeset(report.criterion(name)),
        )

    def set_apart(name: str, count: int, reason: str) -> Latex | None:
        text = Latex("We list separately, as %s, %s that would be %s%s: %s.")
        return (
            text.fill(name, counted(count, "candidate"), TAKEN_FROM[name], _references(tables, name), reason)
            if count
            else None
        )

    secure = Latex("the combined %s is %s or more").fill(P_ASTRO, SECURE_P_ASTRO)
    return join(
        report.columns and opening,
        report.columns
        and report.is_listed_by_combined
        and Latex("We also compare the combined %s with the maximum of all the searches.").fill(P_ASTRO),
        plain("up-ranked", "up-rank", counts["UpRanked"]),
        set_apart("flagged", counts["Flagged"], "the triggers lie far outside the training data"),
        plain("down-ranked", "down-rank", counts["DownRanked"]),
        set_apart("secure", counts["Secure"], secure),
        *map(report.elsewhere_sentence, report.list_names),
        pairs_sentence(report),
        *(
            Latex("Some listed candidates have changed since they were first scored%s.").fill(
                _references(tables, each.name)
            )
            if each.shown_records
            else each.when_empty
            for each in tables.get("score-history", ())
            if each.records
        ),
    )


def _caveats(report: Report, tables: Tables) -> Latex:
    differing: dict[str, list[str]] = {}
    for revision in report.revisions:
        if (drift := report.drifts.get(revision.id)) and drift.differs:
            differing.setdefault(drift.consequence, []).append(report.name_of(revision))
    return join(
        sentence(simulation_clause(report)),
        flattery_sentence(report),
        report.columns and MEANING_OF_CONFIDENCE,
        *(
            typeset(f"The triggers of {listed(names)} differ from what the models expect. {consequence}")
            for consequence, names in differing.items()
        ),
        beside_sentence(report, [*report.catalogue(), *report.listed_events]),
        Latex(r"Table~\ref{tab:provenance} records the data and the models, and what they do not cover."),
    )


def _subject(count: int, singular: str, plural: str) -> str:
    return f"{count:,} {plural}" if count > 1 else f"{'one' if count else 'none'} {singular}"


def _references(tables: Tables, kind: str) -> Latex:
    """References to the tables of a kind, such as " (Tables 2 and 3)". Empty where none is printed."""
    labels = [rf"\ref{{tab:{each.name}}}" for each in tables.get(kind, ()) if each.shown_records]
    word = "Tables" if len(labels) > 1 else "Table"
    return Latex(f" ({word}~{listed(labels)})" if labels else "")
