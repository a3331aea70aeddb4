"""Features that a recipe derives from several of a candidate's inputs, such as how well their masses agree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name

import numpy as np

from gwcatdb.arrays import Floats
from gwcatdb.cores import spread
from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.methods import RECIPES
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.models.classifiers import Member, Task, member_class

#: From the inputs and their matrix, after the FAR cut and the caps, to a value for each row.
Derivation = Callable[[Sequence[Pair], Floats], Floats]


@dataclass(frozen=True)
class _Widened(Member):
    """A member that reads derived features too. It is given the inputs alone, so explanations are in their terms."""

    member: Member
    settings: ModelSettings
    inputs: Sequence[Pair]

    def log_odds(self, matrix: Floats) -> Floats:
        return self.member.log_odds(_widened(self.settings, self.inputs, matrix))

    def to_bytes(self) -> bytes:
        return self.member.to_bytes()


def fit_members(settings: ModelSettings, inputs: Sequence[Pair], tasks: Sequence[Task]) -> list[Member]:
    """A member for each task, fitted side by side where there are cores for it."""
    padding = 0, len(settings.derived_features)
    tasks = [
        replace(each, matrix=_widened(settings, inputs, each.matrix), is_rising=np.pad(each.is_rising, padding))
        for each in tasks
    ]
    members = list(spread(member_class(settings.classifier).fit, tasks))
    return [_Widened(each, settings, inputs) for each in members] if settings.derived_features else members


def fit_member(settings: ModelSettings, inputs: Sequence[Pair], task: Task) -> Member:
    return fit_members(settings, inputs, [task])[0]


def load_member(settings: ModelSettings, inputs: Sequence[Pair], data: bytes) -> Member:
    member = member_class(settings.classifier).from_bytes(data)
    return _Widened(member, settings, inputs) if settings.derived_features else member


def _widened(settings: ModelSettings, inputs: Sequence[Pair], matrix: Floats) -> Floats:
    derivations = resolve_name(RECIPES[settings.recipe].code).derived_features
    return np.column_stack([matrix, *(derivations[name](inputs, matrix) for name in settings.derived_features)])
