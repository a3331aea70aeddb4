"""A seeded catalogue that is dense in awkward cases, and what the manual's rules say of it."""

import itertools
from collections import defaultdict

import numpy as np
import pandas as pd

from tests.support import T0, write_table

ALL = ("cwb", "gstlal", "mbta", "pycbc")
#: Each model's recipe and pipelines. Each reads all that the later ones do.
MODELS = {"lr": ("stable", ALL), "lr-paper": ("paper", ALL), "duo": ("stable", ("gstlal", "pycbc"))}
COVERAGE = {"searched": (*ALL, "pycbc_bbh"), "far_cut": "2/day", "allow_drop": True}
LOUD, FAINT = (1e-4, 13.0), (300.0, 7.5)

#: Each pipeline's p_astro. The first has the lowest FAR.
P_ASTROS = (
    {"gstlal": "0.9", "pycbc": ">0.9"},
    {"gstlal": "<0.2", "pycbc": "0.2"},
    {"pycbc": "<0.1", "gstlal": "<0.1"},
    {"gstlal": "0.5", "pycbc": "<0.5"},
    {"gstlal": "<0.5", "pycbc": "0.3"},
    {"pycbc": "0.5", "gstlal": ">0.5"},
    {"gstlal": "0.4996", "pycbc": "0.1"},
    {"gstlal": "<0.7", "pycbc": "0.2"},
    {"gstlal": ">0.3", "pycbc": "0.2"},
    {"gstlal": None, "pycbc": "0.2"},
    {"gstlal": None, "pycbc": "0.8"},
    {"gstlal": "0.2", "pycbc": "0.1", "cwb": "0.9"},
    {"gstlal": "0.2", "pycbc": "0.1", "cwb": "<0.7"},
    {"gstlal": "0.1", "pycbc": "0.1", "pycbc_bbh": "0.95"},
    {"cwb": "0.6"},
)


def report_of(pipeline, far_per_year, snr, p_astro):
    chirp_mass = None if pipeline == "cwb" else 20.0
    return {
        "pipeline": pipeline, "far_per_year": far_per_year, "snr": snr, "p_astro": p_astro, "chirp_mass": chirp_mass,
    }  # fmt: skip


def candidate(p_astros, strength):
    far_per_year, snr = strength
    return [
        report_of(pipeline, 600.0 if pipeline == "pycbc_bbh" else far_per_year * (1 + rank / 4), snr, p_astro)
        for rank, (pipeline, p_astro) in enumerate(p_astros.items())
    ]


def odd_candidates():
    """FARs as bounds, a trigger far outside the training data, and a quieter trigger that must not count."""
    return [
        [report_of("gstlal", "1e-5", 14.0, "0.3"), report_of("pycbc", "<1e-5", 14.0, "0.3")],
        [report_of("gstlal", ">0.1", 9.5, "0.1"), report_of("pycbc", ">0.1", 9.5, "0.1")],
        [report_of("gstlal", ">0.001", 11.0, "0.1"), report_of("pycbc", 2.0, 9.0, "0.7")],
        [report_of("gstlal", 0.5, 90.0, "0.1"), report_of("pycbc", 1e-4, 13.0, "0.1")],
        [*candidate({"gstlal": "0.1", "pycbc": "0.2"}, LOUD), report_of("gstlal", 1e-6, 8.0, ">0.99")],
    ]


def write_candidates(path, candidates):
    rows = [{"gps_time": T0 + 1000 * slot, **each} for slot, triggers in candidates.items() for each in triggers]
    return write_table(path, rows)


def borderline_strength(catalogue, folder, model):
    """A FAR and SNR to which the model gives a confidence of exactly 0.5."""
    strengths = [(far, 9.0 - np.log10(far)) for far in np.geomspace(1e-5, 100, 1500).tolist()]
    ladder = {slot: candidate({"gstlal": "0.1"}, each) for slot, each in enumerate(strengths)}
    scores = catalogue.what_if(write_candidates(folder / "ladder.csv", ladder), release="A", models=model)
    exact = np.flatnonzero(scores.sort_values("gps_time")["confidence"] == 0.5)
    assert len(exact), f"no rung of the ladder has a confidence of 0.5 from {model}"
    return strengths[exact[len(exact) // 2]]


class Author:
    """Writes one revision after another, each a few changes away from the one before."""

    def __init__(self, catalogue, folder, seed):
        self.catalogue, self.folder, self.rng = catalogue, folder, np.random.default_rng(seed)
        self.slots = itertools.count()
        plain = [candidate(each, strength) for each in P_ASTROS for strength in (LOUD, FAINT)]
        self.candidates, self.fixed = {}, set()
        self.add(*(plain[position] for position in self.rng.permutation(len(plain))))
        self.keep(*odd_candidates())

    def add(self, *candidates):
        slots = [next(self.slots) for _ in candidates]
        self.candidates |= zip(slots, candidates, strict=True)
        return slots

    def keep(self, *candidates):
        """Add candidates that no random change touches."""
        self.fixed.update(slots := self.add(*candidates))
        return slots

    def draw(self):
        strength = (10 ** self.rng.uniform(-5, 2.5), self.rng.uniform(7.5, 13))
        return candidate(P_ASTROS[self.rng.integers(len(P_ASTROS))], strength)

    def revise(self):
        """Drop three candidates, replace four, alter one value in three, and add two."""
        slots = self.rng.permutation(sorted(self.candidates.keys() - self.fixed)).tolist()
        for slot in slots[:3]:
            del self.candidates[slot]
        for slot in slots[3:7]:
            self.candidates[slot] = self.draw()
        for slot, change in zip(slots[7:10], ({"snr": 15.0}, {"p_astro": ">0.5"}, {"p_astro": None}), strict=True):
            first, *others = self.candidates[slot]
            self.candidates[slot] = [first | change, *others]
        self.add(self.draw(), self.draw())

    def ingest(self, release, **options):
        file = write_candidates(self.folder / "triggers.csv", self.candidates)
        self.catalogue.ingest(file, release=release, **COVERAGE, **options)

    def publish(self, release, *, models=tuple(MODELS), **options):
        self.revise()
        self.ingest(release, **options)
        if models:
            self.catalogue.score(release, models=models)

    def train(self, model, seed):
        recipe, pipelines = MODELS[model]
        self.catalogue.train(
            model, on="mock", classifier="lr", for_release="A", recipe=recipe, pipelines=pipelines, seed=seed
        )


def build(catalogue, folder, seed):
    """Fill a catalogue that holds the mock.

    A@1 and A@2 are scored, and A@3 is retracted. So is `lr@3`, and `lr@4` has scored nothing. B replaces A. D is
    stored after C, and E replaces it. Neither E nor B@2 is scored. Two listed events are renamed.
    """
    author = Author(catalogue, folder, seed)
    # MBTA gives no p_astro at first. Once it gives one for any event, its silence on the others is a gap.
    author.keep(candidate({"gstlal": "0.1", "pycbc": "0.1", "mbta": None}, LOUD))
    settled, dropped = author.keep(
        candidate({"gstlal": "<0.7", "pycbc": "0.1"}, LOUD), candidate({"gstlal": "0.9", "pycbc": "0.1"}, FAINT)
    )
    author.ingest("A")
    for model in MODELS:
        author.train(model, seed=1)
    catalogue.score("A")

    author.candidates[settled] = candidate({"gstlal": "<0.4", "pycbc": "0.1"}, LOUD)
    del author.candidates[dropped]
    borderline = borderline_strength(catalogue, folder, "duo")
    author.keep(*(candidate({"gstlal": each}, borderline) for each in ("<0.5", "0.5")))
    author.keep(candidate({"mbta": "0.7"}, FAINT))
    author.publish("A")
    author.train("lr", seed=2)
    catalogue.score("A", models="lr")

    [withdrawn] = author.keep(author.draw())
    author.publish("A")
    catalogue.retract("A@3", reason="Wrong unit")
    del author.candidates[withdrawn]

    author.publish("B", supersedes="A")
    author.publish("C")
    author.train("lr", seed=3)
    catalogue.score("C", models="lr")
    catalogue.retract("lr@3", reason="Wrong seed")
    author.publish("D", models=["lr"])
    author.publish("B", models=())
    author.publish("E", models=(), supersedes="D")
    author.train("lr", seed=4)
    for verdict in ("up", "down"):
        query = f"SELECT min(event) FROM current_scores WHERE release = 'A' AND verdict = '{verdict}'"
        catalogue.rename(catalogue.sql(query).iloc[0, 0], f"renamed-{verdict}")


SUPERSEDES = {"B": "A", "E": "D"}
STORED = ("A@1", "A@2", "A@3", "B@1", "C@1", "D@1", "B@2", "E@1")
STANDING = tuple(revision for revision in STORED if revision != "A@3")
#: Each release's newest scored revision, or else its newest.
CURRENT = {"A@2", "B@1", "C@1", "D@1", "E@1"}
#: The version behind the scores of each revision and model that has any.
SCORED_BY = {
    **{("A@1", model): f"{model}@1" for model in MODELS},
    **{(revision, model): f"{model}@1" for revision in ("A@2", "B@1", "C@1") for model in ("lr-paper", "duo")},
    **{(revision, "lr"): "lr@2" for revision in ("A@2", "B@1", "C@1", "D@1")},
}
HIGHEST = {"lr": "lr@4", "lr-paper": "lr-paper@1", "duo": "duo@1"}


def version_meant(revision, model):
    return SCORED_BY.get((revision, model), HIGHEST[model])


def models_of(revision):
    """The models that have scored it."""
    return [model for model in MODELS if (revision, model) in SCORED_BY]


def preference(revision):
    """An event means the standing revision that holds it and has the highest of these."""
    is_superseded = revision.partition("@")[0] in SUPERSEDES.values()
    return bool(models_of(revision)), revision in CURRENT, not is_superseded, STORED.index(revision)


def records(frame):
    return frame.astype(object).where(pd.notna(frame), None).to_dict("records")


def revision_of(row):
    return f"{row['release']}@{row['revision']}"


def version_of(row):
    return f"{row['model']}@{row['version']}"


def model_of(version):
    return version.partition("@")[0]


class Triggers:
    """The loudest triggers of the real releases, and the p_astro that follows from them."""

    def __init__(self, catalogue):
        self.held = defaultdict(lambda: defaultdict(list))
        for row in records(catalogue.sql("SELECT * FROM event_triggers WHERE is_loudest AND NOT is_mock")):
            self.held[revision_of(row)][row["event"]].append(row)
        self.events = sorted({event for events in self.held.values() for event in events})

    def holding(self, event):
        """The standing revisions that hold the event, from the one that it means."""
        return sorted((each for each in STANDING if event in self.held[each]), key=preference, reverse=True)

    def reaching(self):
        held = ((event, revision, own) for revision, events in self.held.items() for event, own in events.items())
        return {(event, revision) for event, revision, own in held if any(map(_reaches_half, own))}

    def read_by(self, event, revision, model):
        return [each for each in self.held[revision][event] if each["pipeline"] in MODELS[model][1]]

    def best(self, event, revision, model):
        """The trigger with the highest p_astro. On a tie >x beats x, which beats <x."""
        given = [each for each in self.read_by(event, revision, model) if each["p_astro"] is not None]
        return max(
            given, key=lambda each: (each["p_astro"], ["<", None, ">"].index(each["p_astro_bound"])), default=None
        )

    def is_significant(self, event, revision, model):
        """Whether the highest p_astro reaches 0.5, or None where a bound or a gap leaves that open."""
        everyone = itertools.chain.from_iterable(self.held[revision].values())
        giving = {each["pipeline"] for each in everyone if each["p_astro"] is not None}
        sides = {_reaches_half(each) for each in self.read_by(event, revision, model) if each["pipeline"] in giving}
        if True in sides:
            return True
        return False if sides == {False} else None


def _reaches_half(trigger):
    p_astro, bound = trigger["p_astro"], trigger["p_astro_bound"]
    if p_astro is None:
        return None
    if bound == "<":
        return False if p_astro <= 0.5 else None
    if bound == ">":
        return True if p_astro >= 0.5 else None
    return p_astro >= 0.5
