"""A fitted, calibrated model: what it says of candidates, and its stored form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gwcatdb.arrays import Booleans, Floats, Integers, pack, unpack
from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.models.classifiers import Member, member_class
from gwcatdb.models.classifiers.derived_features import load_member
from gwcatdb.models.classifiers.loudness_ceiling import CLEAR_FAR, Ceiling, pack_ceilings, unpack_ceilings
from gwcatdb.models.classifiers.mock_sample import MockSample
from gwcatdb.models.conformal import Calibration, p_value, rounded
from gwcatdb.models.cut_and_caps import Preparation, has_trigger
from gwcatdb.models.features import Features, build_features
from gwcatdb.models.outliers import Envelope

#: The part that holds rows of the training mock. Candidates outside that mock are scored without it.
TRAINING_PART = "training.npz"
#: Its name makes a freeze publish it.
_CEILINGS_PART = "preparation.ceilings.npz"
#: Half the width of a 90% interval, in standard deviations.
_INTERVAL_SDS = 1.645
#: Bounds the memory that the members' predictions take.
_ROWS_PER_BATCH = 100_000


@dataclass(frozen=True)
class TrainingRows:
    """What a model remembers of the rows that it was trained on.

    `background` is a sample of feature rows, as the baseline for explanations.

    `keys` are sorted, and identify the rows that members were fitted on. For each repeat of cross-conformal
    folds, `held_out_by` gives the member that did not see each of those rows; it has no repeats otherwise.
    """

    background: Floats
    keys: Integers
    held_out_by: Integers
    #: What `drift` compares a catalogue with, and where explanations find their baseline.
    sample: MockSample | None = None

    def to_bytes(self) -> bytes:
        sample = {f"sample_{name}": value for name, value in vars(self.sample).items()} if self.sample else {}
        return pack(background=self.background, keys=self.keys, held_out_by=self.held_out_by, **sample)

    @classmethod
    def from_bytes(cls, data: bytes) -> "TrainingRows":
        arrays: dict[str, Any] = unpack(data)
        sample = {name.removeprefix("sample_"): arrays.pop(name) for name in list(arrays) if name.startswith("sample_")}
        return cls(**arrays, sample=MockSample(**sample) if sample else None)


@dataclass(frozen=True)
class Predictor:
    """A trained model, which scores candidates: its members, each calibrated on the rows that it did not see.

    The members are `repeats` sets of folds, so each calibration row appears that many times. KNN has no calibrations.
    """

    settings: ModelSettings
    inputs: tuple[Pair, ...]
    preparation: Preparation
    envelope: Envelope
    members: tuple[Member, ...]
    calibrations: tuple[Calibration, ...]
    repeats: int
    training: TrainingRows
    #: The standard deviation of the members' mean, were the mock drawn again, over that among the members.
    spread_factor: float = 1.0
    #: One for each member, or none where the settings name no clear FAR.
    ceilings: tuple[Ceiling, ...] = ()

    def features(self, loudest: pd.DataFrame) -> Features:
        """These triggers as this model reads them, by the rules that it was trained under."""
        return build_features(loudest, self.inputs, self.settings.rules)

    def member_log_odds(self, matrix: Floats) -> Floats:
        """Each member's log-odds, with shape (members, rows). A row with no trigger within the cut has -inf."""
        return self._member_log_odds(self.preparation.cut(matrix))

    def _member_log_odds(self, within_cut: Floats) -> Floats:
        is_left = has_trigger(within_cut)
        log_odds = np.full((len(self.members), len(within_cut)), -np.inf)
        if is_left.any():
            rows = slice(None) if is_left.all() else is_left
            left = within_cut[rows]
            prepared = self.preparation.cap(left)
            for number, member in enumerate(self.members):
                found = member.log_odds(prepared)
                log_odds[number, rows] = self.ceilings[number].applied(left, found) if self.ceilings else found
        return log_odds

    def members_for(self, keys: Integers) -> Booleans:
        """Which members score each row, with shape (members, rows): for a training row, those that held it out."""
        is_used = np.ones((len(self.members), len(keys)), dtype=bool)
        if len(self.training.held_out_by):
            rows = np.flatnonzero(np.isin(keys, self.training.keys))
            is_used[:, rows] = False
            is_used[self.training.held_out_by[:, np.searchsorted(self.training.keys, keys[rows])], rows] = True
        return is_used

    def scores_fairly(self, keys: Integers) -> Booleans:
        """Which rows are scored only by members that were not fitted on them."""
        return np.asarray(~np.isin(keys, self.training.keys) | (len(self.training.held_out_by) > 0))

    def scores(self, matrix: Floats, keys: Integers | None = None) -> pd.DataFrame:
        """Score each row of raw features. `keys` tell rows that were trained on; None says that none was.

        `log_odds` is NaN where it would be infinite. Without calibrations there is no `confidence` or
        `noise_p_value`, and with one member no `confidence_low` or `confidence_high`.
        """
        keys = np.full(len(matrix), -1) if keys is None else keys
        batches = (slice(start, start + _ROWS_PER_BATCH) for start in range(0, len(matrix) or 1, _ROWS_PER_BATCH))
        return pd.concat([self._scores(matrix[rows], keys[rows]) for rows in batches], ignore_index=True)

    def log_odds(self, matrix: Floats, keys: Integers | None = None) -> Floats:
        """The rounded mean over the members that score each row. It can be infinite."""
        is_used = self.members_for(np.full(len(matrix), -1) if keys is None else keys)
        return self._mean(self.member_log_odds(matrix), is_used)

    def _mean(self, by_member: Floats, is_used: Booleans) -> Floats:
        if not self.calibrations:
            # Neighbours that all agree give infinite log-odds, so their shares are averaged instead.
            share = _probability(by_member).mean(axis=0, where=is_used)
            with np.errstate(divide="ignore"):
                return rounded(np.log(share) - np.log1p(-share))
        return rounded(by_member.mean(axis=0, where=is_used))

    def _scores(self, matrix: Floats, keys: Integers) -> pd.DataFrame:
        within_cut = self.preparation.cut(matrix)
        by_member, is_used = self._member_log_odds(within_cut), self.members_for(keys)
        log_odds = self._mean(by_member, is_used)
        reasons = self.envelope.reasons(self.inputs, within_cut)
        scores = plain_scores(log_odds, np.isin(keys, self.training.keys), reasons)
        if self.calibrations:
            # The many binary searches run several times as fast on values that are nearly in order.
            order = np.argsort(log_odds)
            by_member, is_used = by_member.take(order, axis=1), is_used.take(order, axis=1)
            ranked = self._p_values(by_member, is_used)
            if len(self.members) > 1:
                ranked |= self._interval(ranked["confidence"], log_odds[order], by_member)
            place = np.empty_like(order)
            place[order] = np.arange(len(order))
            scores |= {name: values[place] for name, values in ranked.items()}
        return pd.DataFrame(scores)

    def _p_values(self, by_member: Floats, is_used: Booleans) -> dict[str, Floats]:
        """Each member ranks a candidate among the rows that it held out, and the ranks add up over the folds."""
        below, above, n_signals, n_noise = np.zeros((4, by_member.shape[1]))
        for calibration, log_odds, used in zip(self.calibrations, by_member, is_used, strict=True):
            below += used * calibration.signals_below(log_odds)
            above += used * calibration.noise_above(log_odds)
            n_signals += used * len(calibration.signals)
            n_noise += used * len(calibration.noise)
        return {
            "confidence": p_value(below / self.repeats, n_signals / self.repeats),
            "noise_p_value": p_value(above / self.repeats, n_noise / self.repeats),
        }

    def _interval(self, confidence: Floats, log_odds: Floats, by_member: Floats) -> dict[str, Floats]:
        """A 90% interval for the confidence, were the mock drawn again.

        The members' spread gives the error of the training. The calibration's own binomial error adds to that.
        """
        spread = np.where(np.isfinite(by_member), by_member, 0).std(axis=0) * self.spread_factor
        centre = self._pooled.confidence(log_odds)
        binomial_variance = confidence * (1 - confidence) * self.repeats / len(self._pooled.signals)
        bounds = {}
        for name, sign in (("confidence_low", -1), ("confidence_high", 1)):
            shift = self._pooled.confidence(log_odds + sign * _INTERVAL_SDS * spread) - centre
            reach = np.sqrt(shift**2 + _INTERVAL_SDS**2 * binomial_variance)
            bounds[name] = np.clip(confidence + sign * reach, 0, 1)
        return bounds

    @cached_property
    def _pooled(self) -> Calibration:
        signals = np.sort(np.concatenate([calibration.signals for calibration in self.calibrations]))
        noise = np.sort(np.concatenate([calibration.noise for calibration in self.calibrations]))
        return Calibration(signals, noise)

    def to_parts(self) -> dict[str, bytes]:
        suffix = member_class(self.settings.classifier).SUFFIX
        preparation = {name: value for name, value in vars(self.preparation).items() if value is not None}
        return {
            "preparation.npz": pack(repeats=self.repeats, spread_factor=self.spread_factor, **preparation),
            "envelope.npz": pack(**vars(self.envelope)),
            **({_CEILINGS_PART: pack_ceilings(self.ceilings)} if self.ceilings else {}),
            TRAINING_PART: self.training.to_bytes(),
            **{f"member-{n:03}.{suffix}": member.to_bytes() for n, member in enumerate(self.members)},
            **{f"calibration-{n:03}.npz": pack(**vars(ranks)) for n, ranks in enumerate(self.calibrations)},
        }

    @classmethod
    def from_parts(cls, settings: ModelSettings, inputs: Sequence[Pair], parts: Mapping[str, bytes]) -> "Predictor":
        def numbered(prefix: str) -> list[bytes]:
            return [parts[name] for name in sorted(parts) if name.startswith(prefix)]

        preparation: dict[str, Any] = unpack(parts["preparation.npz"])
        no_rows = TrainingRows(np.empty((0, len(inputs))), np.empty(0, np.int64), np.empty((0, 0), np.int64))
        has_ceilings = CLEAR_FAR in settings.hyperparameters
        return cls(
            settings=settings,
            inputs=tuple(inputs),
            repeats=int(preparation.pop("repeats")),
            spread_factor=float(preparation.pop("spread_factor")),
            preparation=Preparation(**preparation),
            envelope=Envelope(**unpack(parts["envelope.npz"])),
            members=tuple(load_member(settings, inputs, part) for part in numbered("member-")),
            calibrations=tuple(Calibration(**unpack(part)) for part in numbered("calibration-")),
            training=TrainingRows.from_bytes(parts[TRAINING_PART]) if TRAINING_PART in parts else no_rows,
            ceilings=unpack_ceilings(settings, inputs, parts[_CEILINGS_PART]) if has_ceilings else (),
        )


def plain_scores(log_odds: Floats, was_trained_on: Booleans, outlier_reasons: NDArray[Any]) -> dict[str, Any]:
    """The columns of a classifier's scores that need no calibration."""
    return {
        "log_odds": np.where(np.isfinite(log_odds), log_odds, np.nan),
        "probability": _probability(log_odds),
        "was_trained_on": was_trained_on,
        "outlier_reason": pd.Series(outlier_reasons, dtype="str"),
    }


def _probability(log_odds: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))
