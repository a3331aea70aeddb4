"""Where the models behind a table's lists agree. Each takes its maximum p_astro over its own pipelines."""

import pandas as pd

from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.best import SIDES
from gwcatdb.domain.rows import Record, records_by_index
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD
from gwcatdb.domain.verdicts import LIST_VERDICTS

_VERDICTS = ["up", "down", "split"]


def side_by_side(table: CandidateTable, column: str) -> pd.DataFrame:
    """One column of each voter's scores, by its name, for the candidates that any scores and that are not left out."""
    is_shown = table.is_scored & ~table.facts.index.isin(list(table.left_out))
    return table.by_voter(column)[is_shown].set_axis(list(map(str, table.voters)), axis=1)


def is_split(table: CandidateTable) -> pd.Series:
    """Whether the voters put each candidate on both sides of the threshold."""
    confidence = side_by_side(table, "confidence")
    return (confidence >= CONFIDENCE_THRESHOLD).any(axis=1) & (confidence < CONFIDENCE_THRESHOLD).any(axis=1)


def shown_p_astro(table: CandidateTable) -> pd.Series:
    """As in a report's lists, it is that of the versions which list the candidate, if any does."""
    scores = [table.judged(version).reindex(table.facts.index) for version in table.listers]
    of_listing = pd.concat([own["max_p_astro"].where(own["list"].notna()) for own in scores], axis=1)
    return of_listing.max(axis=1).fillna(table.by_voter("max_p_astro").max(axis=1))


def disagreements(table: CandidateTable) -> list[Record]:
    """The candidates of the table's lists, and those on which the voters differ. Agreed ones come first."""
    split, p_astro, voters = is_split(table), shown_p_astro(table), list(map(str, table.voters))
    ids = sorted({*table.lists_by_candidate, *split.index[split]})
    judged = {str(version): table.judged(version) for version in table.listers}
    by_version = {name: records_by_index(scores[scores.index.isin(ids)]) for name, scores in judged.items()}
    combined = records_by_index(table.combined.reindex(ids))
    records: list[Record] = []
    for candidate in ids:
        every = {name: own[candidate] for name, own in by_version.items() if candidate in own}
        scores = {name: score for name, score in every.items() if name in voters or score["list"]}
        sides = {name: LIST_VERDICTS[score["list"]] for name, score in scores.items() if score["list"]}
        ranking = list(sides) if len(set(sides.values())) == 1 else []
        signs = [score["p_astro_bound"] for score in scores.values() if score["max_p_astro"] == p_astro[candidate]]
        records.append(
            {
                "candidate": table.facts["event"][candidate],
                "verdict": sides[ranking[0]] if ranking else "split",
                "models_agreeing": len(ranking) or None,
                "ranked_by": ", ".join(ranking),
                "max_p_astro": p_astro[candidate],
                "max_p_astro_bound": max(signs, key=SIDES.__getitem__, default=None),
                "n_pipelines": max(score["n_pipelines"] for score in scores.values()),
                **{f"confidence_{name}": score["confidence"] for name, score in scores.items()},
                "listed_as": table.listed_as.get(candidate),
                "lists": table.lists_by_candidate.get(candidate, ()),
                **combined[candidate],
            }
        )
    return sorted(records, key=lambda record: (_VERDICTS.index(record["verdict"]), -(record["models_agreeing"] or 0)))
