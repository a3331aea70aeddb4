"""What each command says of the awkward catalogue, as statements that can be set side by side."""

import itertools
from collections import defaultdict
from typing import NamedTuple

from gwcatdb import GwcatdbError
from tests.agreement.awkward import (
    MODELS,
    STANDING,
    SUPERSEDES,
    model_of,
    models_of,
    records,
    revision_of,
    version_meant,
    version_of,
)
from tests.agreement.pages import bound_and_value, csv_rows, page_table, site_candidates

#: Stored and computed figures may differ in their last bits. Pages print three decimals, which never cross 0.5.
EXACT, PRINTED = 1e-9, 1.001e-3
LISTS = ("up-ranked", "down-ranked", "flagged")
#: Loose enough to select nearly every candidate.
SELECTION = {"fdr": 0.99, "livetime_days": 0.5}


class Score(NamedTuple):
    event: str
    revision: str
    version: str


class Ledger:
    """`said` has, for each subject and field, the (source, value, tolerance) of every statement."""

    def __init__(self):
        self.said = defaultdict(list)
        #: Each (event, revision) to which any search surely gives a p_astro of 0.5 or more.
        self.reaching = set()

    def is_found_elsewhere(self, score):
        """Whether only a search outside the model does. The paper's recipe takes no notice."""
        own = self.first(score, "max_p_astro")
        is_stable = MODELS[model_of(score.version)][0] != "paper"
        return is_stable and score[:2] in self.reaching and own is not None and own < 0.5

    def ranking(self, score):
        """Its verdict, where that lists it."""
        verdict = self.first(score, "verdict")
        return verdict if verdict in ("up", "down") and not self.is_found_elsewhere(score) else None

    def say(self, source, subject, tolerance=EXACT, **fields):
        for field, value in fields.items():
            self.said[subject, field].append((source, value, tolerance))

    def say_p_astro(self, source, score, bound, value, tolerance=EXACT):
        """For a source that shows the maximum p_astro with its bound, or neither where it is open."""
        self.say(source, score, tolerance, max_p_astro=value)
        if value is not None:
            self.say(source, score, tolerance, best_p_astro=value, bound=bound)

    def first(self, subject, field):
        statements = self.said.get((subject, field))
        return statements[0][1] if statements else None

    def fields_by_source(self):
        fields = defaultdict(set)
        for (_, field), statements in self.said.items():
            for source, value, _ in statements:
                if value is not None and any(other != source for other, _, _ in statements):
                    fields[source].add(field)
        return fields

    def disagreements(self):
        return sorted(
            f"{field} of {' '.join(subject)}: {_described(statements)}"
            for (subject, field), statements in self.said.items()
            if not all(_agree(statements[0], other) for other in statements)
        )


def _agree(one, other):
    if isinstance(one[1], float) and isinstance(other[1], float):
        return abs(one[1] - other[1]) <= max(one[2], other[2])
    return one[1] == other[1]


def _described(statements):
    camps = []
    for statement in statements:
        camp = next((each for each in camps if _agree(each[0], statement)), None)
        camp.append(statement) if camp else camps.append([statement])
    return "; ".join(f"{camp[0][1]!r} from {', '.join(dict.fromkeys(each[0] for each in camp))}" for camp in camps)


def score_of(row, event_column="event"):
    return Score(row[event_column], revision_of(row), version_of(row))


def hear_sql(ledger, catalogue):
    for row in records(catalogue.sql("SELECT * FROM score_history WHERE NOT is_mock")):
        figures = {name: row[name] for name in ("confidence", "max_p_astro", "verdict")}
        ledger.say("sql", score_of(row), **figures, flag=row["outlier_reason"], far=row["min_far_per_year"])
        ledger.say("sql", score_of(row), bound=row["max_p_astro_bound"])
    for row in records(catalogue.sql("SELECT * FROM current_scores WHERE NOT is_mock")):
        ledger.say("sql", score_of(row), bound=row["max_p_astro_bound"])
        ledger.say("sql", (revision_of(row), row["model"]), version=version_of(row))


def hear_rules(ledger, triggers):
    """The choices that the manual lays down, and the p_astro that follows from the triggers."""
    ledger.reaching = triggers.reaching()
    for event in triggers.events:
        ledger.say("the rules", (event,), revision=next(iter(triggers.holding(event)), "refused"))
    for revision, model in itertools.product(STANDING, MODELS):
        version = version_meant(revision, model)
        ledger.say("the rules", (revision, model), version=version)
        for event in triggers.held[revision]:
            _hear_p_astro_rules(ledger, triggers, Score(event, revision, version))


def _hear_p_astro_rules(ledger, triggers, score):
    key = score.event, score.revision, model_of(score.version)
    best, is_significant = triggers.best(*key), triggers.is_significant(*key)
    if best:
        ledger.say("the rules", score, best_p_astro=best["p_astro"], bound=best["p_astro_bound"])
    ledger.say("the rules", score, max_p_astro=None if is_significant is None else best["p_astro"])
    if (confidence := ledger.first(score, "confidence")) is not None:
        verdicts = {(False, True): "up", (True, False): "down", (True, True): "agree", (False, False): "agree"}
        ledger.say("the rules", score, verdict=verdicts.get((is_significant, confidence >= 0.5)))


def hear_history(ledger, catalogue, events):
    """Returns the steps: for each pair of (revision, version), the events whose history goes from one to the other."""
    steps = defaultdict(list)
    for event in events:
        previous = {}
        for row in records(catalogue.history(event).query("kind == 'score'")):
            side = f"{row['release']}@{row['revision']:.0f}", f"{row['model']}@{row['version']:.0f}"
            figures = {name: row[name] for name in ("confidence", "max_p_astro", "verdict", "cause")}
            ledger.say("history", Score(event, *side), **figures, flag=row["outlier_reason"])
            ledger.say("history", Score(event, *side), bound=row["max_p_astro_bound"])
            earlier = previous.setdefault(row["model"], [])
            line = (row["release"], SUPERSEDES.get(row["release"]))
            for before in ([each for each in earlier if each[0].partition("@")[0] in line] or earlier)[-1:]:
                steps[before, side].append(event)
            if not row["is_retracted"]:
                earlier.append(side)
    return steps


def _hear_choice(ledger, source, event, ask):
    """The rows of a command that was given an event and no release."""
    try:
        rows = records(ask())
    except GwcatdbError:
        ledger.say(source, (event,), revision="refused")
        return []
    ledger.say(source, (event,), revision=revision_of(rows[0]))
    return rows


def hear_explain(ledger, catalogue, events):
    rows = []
    for event in events:
        rows += _hear_choice(ledger, "explain", event, lambda e=event: catalogue.explain(e, models="lr").contributions)
    for revision in STANDING:
        rows += records(catalogue.explain(release=revision).contributions.drop_duplicates(["event", "model"]))
    for row in rows:
        ledger.say("explain", (revision_of(row), row["model"]), version=version_of(row))
        ledger.say("explain", score_of(row), confidence=row["confidence"])


def hear_what_if(ledger, catalogue, events):
    """With nothing altered, the scores before and after are both the stored one."""
    for event in events:
        for row in _hear_choice(ledger, "what-if", event, lambda e=event: catalogue.what_if(e)):
            score = score_of(row)
            ledger.say("what-if", (score.revision, row["model"]), version=score.version)
            ledger.say("what-if", score, confidence=row["confidence_before"], verdict=row["verdict_before"])
            figures = {name: row[name] for name in ("confidence", "max_p_astro", "verdict")}
            ledger.say("what-if", score, **figures, flag=row["outlier_reason"], bound=row["max_p_astro_bound"])


def _rows_of_models(changes):
    return records(changes.to_frame().dropna(subset="model_after"))


def _hear_diff_rows(ledger, changes, old, new):
    for row in (rows := _rows_of_models(changes)):
        for side, revision, absent in (("before", old, "added"), ("after", new, "dropped")):
            if row["difference"] != absent:
                figures = {name: row[f"{name}_{side}"] for name in ("confidence", "max_p_astro", "verdict")}
                score = Score(row["event"], revision, row[f"model_{side}"])
                ledger.say("diff", score, **figures, bound=row[f"p_astro_bound_{side}"])
    return rows


def hear_diff(ledger, catalogue, old, new):
    """Two revisions, with the versions left to the command."""
    for row in _hear_diff_rows(ledger, catalogue.diff(old, new), old, new):
        for revision, version in ((old, row["model_before"]), (new, row["model_after"])):
            ledger.say("diff", (revision, model_of(version)), version=version)


def hear_causes(ledger, catalogue, before, after, events):
    """One step of these events' histories."""
    (old, old_version), (new, new_version) = before, after
    changes = catalogue.diff(old, new, model=old_version, against=new_version)
    causes = {row["event"]: row["cause"] for row in _hear_diff_rows(ledger, changes, old, new)}
    for event in events:
        was, now = Score(event, *before), Score(event, *after)
        # A new version that happens to give the same figures is no change, so diff need not name it.
        is_still = all(ledger.first(was, name) == ledger.first(now, name) for name in ("confidence", "verdict"))
        if old_version == new_version or not is_still:
            cause = causes.get(event, "same inputs")
            ledger.say("diff", now, cause="same inputs" if cause.endswith("(not an input)") else cause)


def hear_flips(ledger, catalogue, events, old, new):
    flipped = {
        (row["event"], model_of(row["model_after"])) for row in _rows_of_models(catalogue.diff(old, new, flips=True))
    }
    for event, model in itertools.product(events, MODELS):
        scores = [Score(event, revision, version_meant(revision, model)) for revision in (old, new)]
        was, now = map(ledger.ranking, scores)
        # Between the up-ranked and the flagged table, an event keeps its verdict and changes its list.
        is_reflagged = len({ledger.first(score, "flag") is None for score in scores}) > 1
        changes_list = was == now == "up" and is_reflagged and MODELS[model][0] != "paper"
        subject = event, model, f"from {old} ({was}) to {new} ({now})"
        ledger.say("sql", subject, flip=changes_list or was != now)
        ledger.say("diff", subject, flip=(event, model) in flipped)


def hear_compare(ledger, catalogue, events, revision, models):
    frame = catalogue.compare(revision, models)
    versions = [name.removeprefix("confidence_") for name in frame if name.startswith("confidence_")]
    rows = {row["candidate"]: row for row in records(frame)}
    for version in versions:
        ledger.say("compare", (revision, model_of(version)), version=version)
    for event, version in itertools.product(events, versions):
        score, row = Score(event, revision, version), rows.get(event)
        if row:
            ledger.say("compare", score, confidence=row[f"confidence_{version}"])
        if row and version == versions[0] and len({MODELS[model][1] for model in models}) == 1:
            ledger.say_p_astro("compare", score, row["max_p_astro_bound"], row["max_p_astro"])
        if row and version in (row["ranked_by"] or "").split(", "):
            ledger.say("compare", score, verdict=row["verdict"])
        elif not row or row["verdict"] != "split":
            ledger.say("compare", score, is_ranked=False)


def hear_select(ledger, catalogue, revision, model):
    """The rows do not name the version, so a wrong one shows in their confidences."""
    for row in records(catalogue.select(revision, model=model, **SELECTION).rows):
        _hear_selected(ledger, "select", Score(row["event"], revision, version_meant(revision, model)), row)


def _hear_selected(ledger, source, score, row):
    ledger.say(source, score, confidence=row["confidence"], flag=row["outlier_reason"], q_value=row["q_value"])
    ledger.say(source, score, far=row["min_far_per_year"], far_bound=row["far_bound"])
    ledger.say_p_astro(source, score, row["p_astro_bound"], row["max_p_astro"])


def hear_followup_list(ledger, catalogue, events, revision, models):
    listed = set(catalogue.followup_list(up_ranked=revision, models=models)["event"])
    _hear_list(ledger, "followup list", events, revision, models, "up-ranked", listed)


def _hear_list(ledger, source, events, revision, models, name, listed):
    for event in {*events, *listed}:
        subject = event, revision, f"in {name} by {', '.join(models)}"
        ledger.say("sql", subject, listed=name in lists_of(ledger, event, revision, models))
        ledger.say(source, subject, listed=event in listed)


def voters(ledger, event, revision, models, verdict):
    """The scores with this verdict, from that of the model with the most pipelines."""
    scores = (Score(event, revision, version_meant(revision, model)) for model in models)
    return [score for score in scores if ledger.ranking(score) == verdict]


def lists_of(ledger, event, revision, models):
    """The lists that the stored verdicts and flags put an event in. The paper's recipe moves none to `flagged`."""
    up, down = (voters(ledger, event, revision, models, verdict) for verdict in ("up", "down"))
    stays = any(not ledger.first(each, "flag") or MODELS[model_of(each.version)][0] == "paper" for each in up)
    return [name for name, is_in in zip(LISTS, (stays, down, up and not stays), strict=True) if is_in]


def hear_report(ledger, folder, events, revision, models):
    for name in LISTS:
        rows = csv_rows(folder / f"{name}.csv")
        _hear_list(ledger, "report", events, revision, models, name, {row["candidate"] for row in rows})
        for row in rows:
            _hear_listed(ledger, name, models, row)
    for row in csv_rows(folder / "score-history.csv"):
        score = score_of(row, "candidate")
        ledger.say("report", score, confidence=row["confidence"], verdict=row["verdict"], cause=row["cause"])
        ledger.say_p_astro("report", score, row["p_astro_bound"], row["max_p_astro"])
    for row in csv_rows(folder / "selection.csv"):
        version = row["model"].split()[0]
        ledger.say("report", (revision, model_of(version)), version=version)
        _hear_selected(ledger, "report", Score(row["candidate"], revision_of(row), version), row)


def _hear_listed(ledger, name, models, row):
    event, revision, source = row["candidate"], revision_of(row), "report's list"
    for version in (each.split()[0] for each in row["models"].split("; ")):
        ledger.say(source, (revision, model_of(version)), version=version)
        ledger.say(source, Score(event, revision, version), confidence=row[f"confidence_{model_of(version)}"])
    if scores := voters(ledger, event, revision, models, "down" if name == "down-ranked" else "up"):
        ledger.say_p_astro(source, scores[0], row["p_astro_bound"], row["p_astro"])
        _hear_row_flag(ledger, source, scores, row["flag"])


def _hear_row_flag(ledger, source, scores, flag):
    """A row of several models gives each of their reasons once."""
    reasons = dict.fromkeys(filter(None, (ledger.first(score, "flag") for score in scores)))
    subject = scores[0].event, scores[0].revision, *(score.version for score in scores)
    ledger.say("sql", subject, flag="; ".join(reasons) or None)
    ledger.say(source, subject, flag=flag)


def hear_export(ledger, rows):
    source = "export"
    for row in rows:
        for version in (each.split()[0] for each in (row["models"] or "").split("; ") if each):
            score, model = Score(row["event"], revision_of(row), version), model_of(version)
            ledger.say(source, (score.revision, model), version=version)
            ledger.say(source, score, confidence=row[f"confidence_{model}"], flag=row[f"flag_{model}"])


def hear_site(ledger, folder, events, revision, models):
    rows = site_candidates(folder)
    assert {row["candidate"] for row in rows} == set(events)
    for row in rows:
        _hear_site_row(ledger, revision, models, row)
        _hear_event_page(ledger, folder / row["link"], row["candidate"], revision)
    for name in LISTS:
        marked = {row["candidate"] for row in rows if name in row["verdict"].split(", ")}
        _hear_list(ledger, "site's table", events, revision, models, name, marked)


def _hear_site_row(ledger, revision, models, row):
    source = "site's table"
    scores = [Score(row["candidate"], revision_of(row), version_meant(revision, model)) for model in models]
    for score, cell in zip(scores, (row[f"confidence_{model}"] for model in models), strict=True):
        ledger.say(source, score, confidence=cell and cell[0])
    value, _, bound = row.get("max_p_astro", row.get(f"max_p_astro_{models[0]}")) or (None, None, None)
    if value is not None or ledger.first(scores[0], "max_p_astro") is not None:
        ledger.say(source, scores[0], best_p_astro=value, bound=bound or None)
    ledger.say(source, scores[0], far=row["best_far_per_year"][0], far_bound=row["best_far_per_year"][2])
    _hear_row_flag(ledger, source, scores, row["flag"])


def _hear_words(ledger, source, score, words):
    first = words and words.split()[0]
    ledger.say("sql", score, found_elsewhere=ledger.is_found_elsewhere(score))
    ledger.say(source, score, found_elsewhere=first == "found")
    if first != "found":
        verdicts = {"up-ranked": "up", "down-ranked": "down", "signal": "agree", "noise": "agree"}
        ledger.say(source, score, verdict=verdicts.get(first))


def _hear_event_page(ledger, page, event, revision):
    source = "site's event page"
    for row in page_table(page, "Scores"):
        version = row["Version"].split()[0]
        _hear_words(ledger, source, Score(event, revision, version), row["Verdict"])
        ledger.say(source, (revision, model_of(version)), version=version)
        figures = {"confidence": bound_and_value(row["Confidence"])[1], "flag": row.get("Flag")}
        ledger.say(source, Score(event, revision, version), PRINTED, **figures)
    for row in page_table(page, "Score history"):
        score = Score(event, row["Release"].split()[0], row["Model"].split()[0])
        figures = {"confidence": bound_and_value(row["Confidence"])[1]}
        _hear_words(ledger, source, score, row["Verdict"])
        ledger.say(source, score, PRINTED, **figures, cause=row["Cause"])
        ledger.say_p_astro(source, score, *bound_and_value(row["Maximum pastro"]), PRINTED)


def _add_rankings(ledger):
    """A verdict also answers `compare`, whose silence says only that a model neither up- nor down-ranks."""
    for (subject, field), statements in list(ledger.said.items()):
        if field == "verdict" and (subject, "is_ranked") in ledger.said:
            ledger.say(statements[0][0], subject, is_ranked=bool(ledger.ranking(subject)))


def hear_every_command(catalogue, triggers, folder):
    """SQL speaks first, so that it is the reference for every stored score."""
    ledger, events = Ledger(), triggers.events
    hear_sql(ledger, catalogue)
    hear_explain(ledger, catalogue, events)
    hear_rules(ledger, triggers)
    hear_what_if(ledger, catalogue, events)
    for (before, after), moved in hear_history(ledger, catalogue, events).items():
        hear_causes(ledger, catalogue, before, after, moved)
    for old, new in (("A@1", "A@2"), ("A@2", "B@1")):
        hear_flips(ledger, catalogue, {*triggers.held[old], *triggers.held[new]}, old, new)
    for old, new in (("A@1", "B@2"), ("C@1", "E@1")):
        hear_diff(ledger, catalogue, old, new)
    hear_export(ledger, records(catalogue.export(list(STANDING)).rows))
    for revision in STANDING:
        hear_compare(ledger, catalogue, triggers.held[revision], revision, ["lr", "lr-paper"])
        for model in models_of(revision):
            hear_select(ledger, catalogue, revision, model)
            hear_followup_list(ledger, catalogue, triggers.held[revision], revision, [model])
    hear_compare(ledger, catalogue, triggers.held["A@2"], "A@2", list(MODELS))
    for revision, models, has_site in (("A@1", ["lr", "duo"], False), ("A@2", list(MODELS), True)):
        out, held = folder / revision, triggers.held[revision]
        catalogue.report(revision, models=models, out=out, site=has_site, history_from=list("BCDE"), **SELECTION)
        hear_followup_list(ledger, catalogue, held, revision, models)
        hear_report(ledger, out, held, revision, models)
        if has_site:
            hear_site(ledger, out, held, revision, models)
    _add_rankings(ledger)
    return ledger
