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
from gwcatdb.models.cut_and_caps import far_columns

#: From the inputs and their matrix, after the FAR cut and the caps, to a value for each row, or to several.
Derivation = Callable[[Sequence[Pair], Floats], Floats]
SEEN = "seen_by_each_search"


def seen_by_each_search(inputs: Sequence[Pair], matrix: Floats) -> Floats:
    """For each pipeline, 1 where it has a trigger.

    "No trigger" is zeros, so without this a line's one slope must serve both for being seen and for being significant.
    """
    return np.asarray(matrix[:, np.unique(far_columns(inputs))] != 0, dtype=float)


@dataclass(frozen=True)
class _Widened(Member):
    """A member that reads derived features too. It is given the inputs alone, so explanations are in their terms."""

    member: Member
    settings: ModelSettings
    inputs: Sequence[Pair]

    def log_odds(self, matrix: Floats) -> Floats:
        return self.member.log_odds(_widened(self.settings, self.inputs, matrix))

    def exact_contributions(self, rows: Floats, reference: Floats) -> Floats | None:
        """In a linear model, all that comes of being seen or not goes to the search's FAR.

        Its large term for being seen offsets the step from zeros to usual values, and neither means anything alone. So
        each input adds only by how it differs from the usual value of a trigger.
        """
        if self.settings.derived_features != (SEEN,):
            return None
        far = far_columns(self.inputs)
        usual = reference.sum(axis=0) / np.maximum(np.count_nonzero(reference[:, far], axis=0), 1)
        filled = [np.where(matrix[:, far] != 0, matrix, usual) for matrix in (rows, reference)]
        whole, own = (
            self.member.exact_contributions(*(_widened(self.settings, self.inputs, matrix) for matrix in pair))
            for pair in ((rows, reference), filled)
        )
        if whole is None or own is None:
            return None
        of_inputs, of_seen = np.hsplit(whole, [len(far)])
        values, each_far = np.where(rows[:, far] != 0, own[:, : len(far)], 0), np.unique(far)
        values[:, each_far] += of_seen + (of_inputs - values) @ np.equal.outer(far, each_far)
        return values

    def to_bytes(self) -> bytes:
        return self.member.to_bytes()


def fit_members(settings: ModelSettings, inputs: Sequence[Pair], tasks: Sequence[Task]) -> list[Member]:
    """A member for each task, fitted side by side where there are cores for it."""
    padding = 0, n_columns(settings, inputs) - len(inputs)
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


def n_columns(settings: ModelSettings, inputs: Sequence[Pair]) -> int:
    """How many a member reads: the inputs, and what is derived from them."""
    return _widened(settings, inputs, np.ones((1, len(inputs)))).shape[1] if settings.derived_features else len(inputs)


def _widened(settings: ModelSettings, inputs: Sequence[Pair], matrix: Floats) -> Floats:
    derivations = resolve_name(RECIPES[settings.recipe].code).derived_features
    return np.column_stack([matrix, *(derivations[name](inputs, matrix) for name in settings.derived_features)])
