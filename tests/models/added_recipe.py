"""A recipe that gwcatdb does not have, written as docs/contributing.md says: three folds, and a derived feature."""

from dataclasses import replace

from gwcatdb.models.classifiers import member_class
from gwcatdb.models.recipes import stable


def snr_range(inputs, matrix):
    """How far the loudest pipeline's SNR lies above the quietest's."""
    snrs = matrix[:, [pair.quantity == "snr" for pair in inputs]]
    return snrs.max(axis=1) - snrs.min(axis=1)


PROCEDURE = replace(
    stable.PROCEDURE,
    hyperparameters=lambda classifier: {"folds": 3, "repeats": 1, **member_class(classifier).HYPERPARAMETERS},
    guarantee="is only here to be tested.",
    derived_features={"snr_range": snr_range},
)
