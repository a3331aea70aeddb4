"""Where the voters of one table of candidates agree. Each takes its maximum p_astro over its own pipelines."""

import pandas as pd

from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.best import SIDES
from gwcatdb.domain.rows import Record, records_by_index
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD
from gwcatdb.domain.verdicts import FOUND_ELSEWHERE

_VERDICTS = ["up", "down", "split"]


def side_by_side(table: CandidateTable, column: str) -> pd.DataFrame:
    """One column of each version's scores, by its name, with a row for each candidate that any of them scores."""
    return table.by_voter(column)[table.is_scored].set_axis(list(map(str, table.voters)), axis=1)


def verdicts(table: CandidateTable) -> pd.DataFrame:
    """The verdicts `side_by_side`, without the up-rankings that no list has, since another search found the event."""
    found = side_by_side(table, "verdict")
    return found.mask(found.eq("up") & side_by_side(table, "list").isna(), FOUND_ELSEWHERE)


def is_split(table: CandidateTable) -> pd.Series:
    """Whether the versions put each candidate on both sides of the threshold."""
    confidence = side_by_side(table, "confidence")
    return (confidence >= CONFIDENCE_THRESHOLD).any(axis=1) & (confidence < CONFIDENCE_THRESHOLD).any(axis=1)


def shown_p_astro(table: CandidateTable) -> pd.Series:
    """As in a report's lists, it is that of the versions which up- or down-rank the candidate, if any does."""
    p_astro = side_by_side(table, "max_p_astro")
    return p_astro.where(_is_ranked(table)).max(axis=1).fillna(p_astro.max(axis=1))


def disagreements(table: CandidateTable) -> list[Record]:
    """The candidates that any version up- or down-ranks, or on which they differ. Agreed ones come first."""
    is_shown, p_astro = _is_ranked(table).any(axis=1) | is_split(table), shown_p_astro(table)
    ids = is_shown.index[is_shown]
    judged = {str(version): table.judged(version) for version in table.voters}
    by_version = {name: records_by_index(scores[scores.index.isin(ids)]) for name, scores in judged.items()}
    records: list[Record] = []
    for candidate in ids:
        scores = {name: own[candidate] for name, own in by_version.items() if candidate in own}
        sides = {score["verdict"] for score in scores.values() if score["list"]}
        side = sides.pop() if len(sides) == 1 else "split"
        voters = [name for name, score in scores.items() if score["list"] and score["verdict"] == side]
        signs = [score["p_astro_bound"] for score in scores.values() if score["max_p_astro"] == p_astro[candidate]]
        records.append(
            {
                "candidate": table.facts["event"][candidate],
                "verdict": side,
                "models_agreeing": len(voters) or None,
                "ranked_by": ", ".join(voters),
                "max_p_astro": p_astro[candidate],
                "max_p_astro_bound": max(signs, key=SIDES.__getitem__, default=None),
                "n_pipelines": max(score["n_pipelines"] for score in scores.values()),
                **{f"confidence_{name}": score["confidence"] for name, score in scores.items()},
            }
        )
    return sorted(records, key=lambda record: (_VERDICTS.index(record["verdict"]), -(record["models_agreeing"] or 0)))


def _is_ranked(table: CandidateTable) -> pd.DataFrame:
    return verdicts(table).isin(["up", "down"])
