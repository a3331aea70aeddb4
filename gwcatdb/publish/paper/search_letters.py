"""The column that shows which searches found each candidate, with a letter for each."""

from collections.abc import Iterable, Sequence
from string import ascii_letters

from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.output.latex import Latex
from gwcatdb.output.table import Field, Record
from gwcatdb.publish.report import Report


class SearchLetters:
    """A table's column of the searches that found each candidate, and the note that is its key.

    A search has one letter throughout a report, and one place in a table's column.
    """

    def __init__(self, report: Report, rows: Sequence[Record]) -> None:
        letters = _letters(sorted({name for each in report.revisions for name in each.coverage.pipelines}))
        self._letters = {
            name: letter for name, letter in letters.items() if any(name in row["searches"] for row in rows)
        }
        self._has_gaps = any(map(self._not_running, rows))

    @property
    def field(self) -> Field:
        return Field("searches", "", heading="Found by", show=self._show, is_data=False)

    @property
    def note(self) -> str:
        key = ", ".join(f"{letter} = {printed_pipeline(name)}" for name, letter in self._letters.items())
        gaps = " A dot marks one that was not running." if self._has_gaps else ""
        return f"{key}. The underlined search has the best FAR.{gaps}"

    def _not_running(self, row: Record) -> set[str]:
        coverage = row["table"].revision.coverage
        return self._letters.keys() & set(coverage.pipelines) - set(coverage.searches_at(row["gps_time"]))

    def _show(self, row: Record) -> Latex:
        marks = dict.fromkeys(self._not_running(row), r"$\cdot$")
        marks |= {name: self._letters[name] for name in row["searches"]}
        if row["best_far_per_year"] is not None:
            marks[row["searches"][0]] = rf"\underline{{{marks[row['searches'][0]]}}}"
        return Latex("".join(rf"\makebox[0.95em]{{{marks.get(name, '')}}}" for name in self._letters))


def _letters(pipelines: Iterable[str]) -> dict[str, str]:
    """The initial of a name's last word, as in B for PyCBC-BBH, or else its first letter that is still free."""
    letters: dict[str, str] = {}
    for number, name in enumerate(pipelines, start=1):
        wanted = (each for each in (name.rpartition("_")[2] + name).upper() + ascii_letters if each in ascii_letters)
        letters[name] = next((each for each in wanted if each not in letters.values()), str(number))
    return letters
