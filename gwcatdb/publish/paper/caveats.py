"""A report's caveats, briefly. The appendix's text states them once, and a table that stands alone repeats them."""

from collections.abc import Sequence

from gwcatdb.candidates.beside import SAME_STRAIN
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import NOT_SEARCHED
from gwcatdb.domain.records import ON_A_CAMPAIGN
from gwcatdb.output.table import Record
from gwcatdb.publish.report import Report


def simulation_clause(report: Report) -> str:
    """What is simulated, without a capital or a full stop. Empty if nothing is."""
    simulated = [each for each in report.revisions if each.is_simulated]
    whose = f" of {listed(map(report.name_of, simulated))}" if len(simulated) < len(report.revisions) else ""
    is_trained = {each.is_simulated for each in report.mocks}
    is_of_lvk = {bool(each.campaign) and not each.is_simulated for each in report.mocks}
    clauses = {
        f"the candidates{whose} are simulated": simulated,
        f"{'the' if all(is_trained) else 'some'} scores rest on simulated training data": any(is_trained),
        f"{'the' if all(is_of_lvk) else 'some'} scores rest on {ON_A_CAMPAIGN}": any(is_of_lvk),
        "the selection function is that of simulated searches": any(each.is_simulated for each in report.campaigns),
    }
    return listed(clause for clause, holds in clauses.items() if holds)


def flattery_sentence(report: Report) -> str:
    counts = [f"{count:,} candidates of {report.name_of(each)}" for each, count in report.n_trained_on.items()]
    return f"The models were trained on {listed(counts)}, which flatters them." if counts else ""


def beside_sentence(report: Report, rows: Sequence[Record]) -> str:
    """Of the releases beside that searched for any of these rows, and so have a column."""
    labels = [
        other.label
        for position, other in enumerate(report.beside)
        if any(row["beside"][position]["status"] != NOT_SEARCHED for row in rows)
    ]
    return f"What {listed(labels)} found is given too. {SAME_STRAIN}" if labels else ""


def table_caveat(report: Report, *, shows_confidence: bool = False, beside_rows: Sequence[Record] = ()) -> str:
    clauses = [simulation_clause(report), "confidence is not a probability of being real" if shows_confidence else ""]
    sentences = [sentence("; ".join(filter(None, clauses))), flattery_sentence(report)]
    return " ".join(filter(None, [*sentences, beside_sentence(report, beside_rows)]))


def sentence(clause: str) -> str:
    return clause and f"{clause[0].upper()}{clause[1:]}."
