"""The causes of a change. They are data, and become words only where they are printed."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from gwcatdb.domain.coverage import Pair, describe_pairs
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import printed_quantity


class Topic(Enum):
    """What kind of cause one is, with its words."""

    FIRST_SCORE = "first score"
    FIRST_SHOWN = "first score shown"
    SAME_INPUTS = "same inputs"
    ROUNDING = "rounding"
    ABSENT = "not in {subject}"
    TRIGGER_ADDED = "{subject} trigger added"
    TRIGGER_DROPPED = "{subject} trigger dropped"
    QUANTITIES = "{subject} {details} changed"
    QUIETER_TRIGGER = "a quieter trigger changed"
    LABEL = "label changed"
    RATE = "rate of signals changed"
    SUPPLIED = "supplied log-odds changed"
    COVERAGE = "coverage changed: {details}"
    VERSION = "{subject}: {details}"
    COMBINED = "combined p_astro changed"
    NO_COMBINED = "no combined p_astro for {subject}"
    LISTING = "combined {subject} beside these classifiers"
    REVIEW = "review: {subject}"
    RENAMED = "renamed from {subject}"
    RETRACTED = "retracted in GraceDB"
    NOT_RETRACTED = "no longer retracted in GraceDB"


class CoverageStep(NamedTuple):
    """A search, or one `quantity` of it, that a model "added" or "dropped" because of what was covered."""

    verb: str
    pipeline: str
    quantity: str | None


@dataclass(frozen=True)
class Cause:
    """One reason for a change.

    The `details` are the quantities that changed, the settings in which two versions differ or, for coverage,
    `CoverageStep`s and then any remarks.
    """

    topic: Topic
    subject: str = ""
    details: tuple[Any, ...] = ()

    def is_part_of(self, other: "Cause") -> bool:
        return (self.topic, self.subject) == (other.topic, other.subject) and set(self.details) < set(other.details)

    def __str__(self) -> str:
        if self.topic is Topic.QUANTITIES:
            details = listed(map(printed_quantity, self.details), most=4)
        elif self.topic is Topic.COVERAGE:
            details = _coverage_words(self.details)
        else:
            details = ", ".join(self.details)
        return self.topic.value.format(subject=self.subject, details=details)


class Causes(tuple[Cause, ...]):
    """The causes of one change, which print as one phrase."""

    def __str__(self) -> str:
        return "; ".join(map(str, self))

    def are_only(self, topic: Topic) -> bool:
        return [cause.topic for cause in self] == [topic]


def only(topic: Topic, subject: str = "") -> Causes:
    return Causes([Cause(topic, subject)])


def telling_causes(of_each_model: Iterable[Causes]) -> Causes:
    """The causes that set one event apart, each once.

    A new rate of signals moves every event, and is not among them.
    """
    found = dict.fromkeys(cause for causes in of_each_model for cause in causes)
    # Models read different quantities, so one's cause can be a part of another's.
    return Causes(
        cause
        for cause in found
        if cause.topic not in (Topic.FIRST_SCORE, Topic.SAME_INPUTS, Topic.RATE)
        and not any(map(cause.is_part_of, found))
    )


def _coverage_words(details: tuple[CoverageStep | str, ...]) -> str:
    steps, phrases = [detail for detail in details if isinstance(detail, CoverageStep)], []
    for verb in ("added", "dropped"):
        own = [step for step in steps if step.verb == verb]
        searches = listed(printed_pipeline(step.pipeline) for step in own if step.quantity is None)
        quantities = describe_pairs(Pair(step.pipeline, step.quantity) for step in own if step.quantity)
        phrases += [f"{phrase} {verb}" for phrase in (searches, quantities) if phrase]
    return ", ".join([*phrases, *(detail for detail in details if isinstance(detail, str))])
