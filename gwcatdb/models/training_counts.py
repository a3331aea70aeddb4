"""From a mock's candidates down to those that a version was trained, calibrated and tested on.

It goes by the stored counts alone, whose meaning depends on how the version was fitted.
"""

from typing import NamedTuple

from gwcatdb.domain.methods import RECIPES
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.models.recipes import has_folds, n_members

_READ = "Those with a trigger from its searches"


class Count(NamedTuple):
    """One step, and `which` candidates it has. None is a count that was not stored."""

    step: str
    n_candidates: int | None
    n_signals: int | None
    n_noise: int | None
    which: str


def training_counts(version: ModelVersion, mock: Revision) -> list[Count]:
    """The steps of its main fit. `mock` is its training mock or, with a campaign, the one that gave the noise."""
    available = _available(version, mock)
    if version.gives("combined_p_astro"):
        read, *uses = _of_combined(version)
    elif not version.can_run:
        read, *uses = _of_supplied(version)
    elif version.recipe in RECIPES and has_folds(version.settings):
        read, *uses = _of_folds(version)
    elif version.recipe in RECIPES and version.gives("confidence"):
        read, *uses = _of_one_split(version)
    else:
        return [available, Count("Trained on", version.n_training, None, None, "The rest were held out, or not read.")]
    which = read.which
    if version.settings.heeded_gaps(mock.coverage.gaps):
        which += " It takes none from a time when one of its searches was off."
    if version.settings.campaign:
        which = (
            "Those with a trigger from its searches within the FAR cut. The injections are only those of the runs and "
            "masses that it learns from, thinned at random to match the population."
        )
    return [available, read._replace(which=which), *uses]


def _available(version: ModelVersion, mock: Revision) -> Count:
    assert mock.n_signals is not None
    n_noise, campaign = mock.n_candidates - mock.n_signals, version.training
    if not version.settings.campaign:
        return _labelled("Available", mock.n_signals, n_noise, f"All those of {mock}.")
    return _labelled(
        "Available", campaign.n_injections, n_noise, f"The found injections of {campaign}, and the noise of {mock}."
    )


def _of_combined(version: ModelVersion) -> list[Count]:
    counts = version.n_calibration_signals, version.n_calibration_noise
    weighted = (
        "Noise is weighted to the rate that its FARs state, and signals of known mass to the sky's mix of masses."
    )
    trained = _labelled("Trained on", *counts, f"All of those. {weighted}")
    if version.remark:
        which = f"Those, but for any that only a search which counts by its FAR alone saw. {weighted}"
        trained = Count("Trained on", None, None, None, which)
    return [
        _labelled("Read", *counts, f"{_READ} within the FAR cut."),
        trained,
        _labelled("Tested on", *counts, "All those read: none is held out, which flatters the AUC."),
    ]


def _of_supplied(version: ModelVersion) -> list[Count]:
    calibrated = _calibrated(version, "The held-out signals, and the held-out noise within the FAR cut.")
    n_read = version.n_training + version.n_calibration_signals + version.n_calibration_noise
    return [
        Count("Read", n_read, None, None, f"{_READ}, less the held-out noise beyond the FAR cut."),
        Count(
            "Not held out",
            version.n_training,
            None,
            None,
            "Those with no supplied log-odds. The classifier may have been trained on them.",
        ),
        calibrated,
        _tested_within_cut(version, "Those of them within the FAR cut."),
    ]


def _of_folds(version: ModelVersion) -> list[Count]:
    folds = int(version.settings.hyperparameters["folds"])
    fitted = (
        f"About this many for each of its {n_members(version.settings)} classifiers: the signals of {folds - 1} of the "
        f"{folds} folds, and at most as many of their noise events, drawn at random."
    )
    tested = "Those within the FAR cut, each by the classifiers that did not see it."
    if not version.gives("confidence"):
        read = Count("Read", version.n_training, None, None, f"{_READ}, at any FAR.")
        return [read, Count("Trained on", None, None, None, fitted), Count("Tested on", None, None, None, tested)]
    n_signals = version.n_calibration_signals
    calibrated = "Every signal read, and the noise within the FAR cut, each by the classifiers that did not see it."
    if version.settings.campaign:
        n_signals = version.n_training - version.n_calibration_noise
        n_added = version.n_calibration_signals - n_signals
        calibrated += f" It adds {n_added:,} misses, so that the cut loses the same share of signals as in the mock."
    n_noise, share = version.n_training - n_signals, 1 - 1 / folds
    return [
        _labelled("Read", n_signals, n_noise, f"{_READ}, at any FAR."),
        _labelled("Trained on", round(share * n_signals), round(share * min(n_signals, n_noise)), fitted),
        _calibrated(version, calibrated),
        _tested_within_cut(version, tested),
    ]


def _of_one_split(version: ModelVersion) -> list[Count]:
    held_out = version.n_calibration_signals, version.n_calibration_noise
    return [
        Count("Read", version.n_training + 2 * sum(held_out), None, None, f"{_READ}, at any FAR."),
        Count("Trained on", version.n_training, None, None, "A random 80% of those."),
        _calibrated(version, "Another 10%."),
        _labelled("Tested on", *held_out, "The last 10%."),
    ]


def _calibrated(version: ModelVersion, which: str) -> Count:
    return _labelled("Calibrated on", version.n_calibration_signals, version.n_calibration_noise, which)


def _tested_within_cut(version: ModelVersion, which: str) -> Count:
    n_signals = version.n_calibration_signals - version.n_lost_signals
    return _labelled("Tested on", n_signals, version.n_calibration_noise, which)


def _labelled(step: str, n_signals: int, n_noise: int, which: str) -> Count:
    return Count(step, n_signals + n_noise, n_signals, n_noise, which)
