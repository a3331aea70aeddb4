"""The cross-validated search of arXiv:2607.07272, A.2, over a classifier's `GRID`."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gwcatdb.cores import one_thread
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.models.classifiers import member_class
from gwcatdb.models.classifiers.derived_features import fit_member
from gwcatdb.models.recipes import paper, procedure
from gwcatdb.models.recipes.common import Mock, auc

log = logging.getLogger(__name__)

_FOLDS = 5


def tuned(settings: ModelSettings, mock: Mock) -> ModelSettings:
    """The settings with the grid's best hyperparameters by AUC, judged on the 80% training part alone."""
    part = mock.take(paper.split(mock.is_signal, settings.seed).training)
    task = procedure(settings.recipe).training_task(settings, part)
    fold = np.empty(len(task.matrix), dtype=np.int64)
    fold[np.argsort(task.is_signal, kind="stable")] = np.arange(len(fold)) % _FOLDS

    def cross_validated_auc(hyperparameters: Mapping[str, float]) -> float:
        aucs = []
        for is_held_out in (fold == number for number in range(_FOLDS)):
            matrix, is_signal = task.matrix[~is_held_out], task.is_signal[~is_held_out]
            trial = replace(task, matrix=matrix, is_signal=is_signal, hyperparameters=hyperparameters)
            member = fit_member(settings, mock.inputs, trial)
            aucs.append(auc(member.log_odds(task.matrix[is_held_out]), task.is_signal[is_held_out]))
        return float(np.mean(aucs))

    kind = member_class(settings.classifier)
    grid = [point for point in kind.GRID if kind.suits(point, len(fold))]
    log.info("Tuning %s: %d settings, each on %d folds", settings.classifier, len(grid), _FOLDS)
    with one_thread():
        best = max(({**settings.hyperparameters, **point} for point in grid), key=cross_validated_auc)
    return replace(settings, hyperparameters=best)
