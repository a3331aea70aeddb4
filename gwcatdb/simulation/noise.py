"""Noise triggers. Their FARs are drawn first, so that each pipeline yields FAR x time of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gwcatdb.simulation.arrays import Flags, Floats
from gwcatdb.simulation.network import DETECTOR_THRESHOLD_SNR, above_threshold, draw_response, network_snr, with_noise
from gwcatdb.simulation.presets import Preset
from gwcatdb.simulation.searches import Curve, Search, along
from gwcatdb.simulation.templates import best_template, draw_from_bank
from gwcatdb.simulation.triggers import Triggers

#: Each pipeline's FAR for shared noise lies within this factor of a common one, uniform in its logarithm.
_FAR_SPREAD = 5.0
_MEAN_INVERSE_FACTOR = (_FAR_SPREAD - 1 / _FAR_SPREAD) / (2 * np.log(_FAR_SPREAD))
#: Each pipeline ranks Gaussian noise as it does a weak signal. This is the scatter in the log of its FAR.
_GAUSSIAN_SCATTER = 1.8
_GAUSSIAN_TOTAL_MASS: Curve = ((0, 12), (0.25, 22), (0.5, 45), (0.75, 85), (1, 200))
_DECIMATION_STEPS_PER_DECADE = 4

_OVERRATED_LOWEST_LOG_IFAR = 7.0
_OVERRATED_MEAN_EXCESS = 2.0
_OVERRATED_GLITCH_SHARE = 0.3

#: Glitches ring only the shortest, so heaviest, templates. No search has a larger share of glitches.
_SHORT_TEMPLATE_SHARE = 0.35
#: The Pareto tail ends here, near SNR 120, as searches gate out louder glitches.
_LARGEST_MISFIT = 15.0
_WEAK_SIGNAL_SNR = 8.3
_WEAK_SIGNAL_COUNT = 20_000


@dataclass(frozen=True)
class _Bursts:
    """Bursts of noise that the same searches see. `log_ifar` has a row for each search."""

    searches: Sequence[Search]
    log_ifar: Floats


def noise_triggers(preset: Preset, first_origin: int, rng: np.random.Generator) -> tuple[list[Triggers], int]:
    """Noise triggers, before the FAR cut, and the number of bursts. Their origins start at `first_origin`."""
    weak_signals = _draw_weak_signals(preset, rng)
    triggers: list[Triggers] = []
    n_bursts = 0
    honest = _decimated_bursts if preset.decimated_decades else _honest_bursts
    for bursts in (*honest(preset, rng), *_overrated_bursts(preset, rng)):
        triggers += _triggers_of(bursts, first_origin + n_bursts, weak_signals, rng)
        n_bursts += bursts.log_ifar.shape[1]
    return triggers, n_bursts


def _honest_bursts(preset: Preset, rng: np.random.Generator) -> Iterator[_Bursts]:
    searches = {search.pipeline: search for search in preset.searches}

    def draw_fars_hz(share: float, highest_hz: float) -> Floats:
        count = rng.poisson(share * preset.noise_scale * highest_hz * preset.seconds)
        return highest_hz * (1 - rng.random(count))

    for group, share in preset.shared_noise_groups.items():
        # Drawn far enough beyond the cut that the factors leave each pipeline's FARs uniform within it.
        common_hz = draw_fars_hz(share / _MEAN_INVERSE_FACTOR, _FAR_SPREAD * preset.far_cut_hz)
        factors = _FAR_SPREAD ** rng.uniform(-1, 1, (len(group), len(common_hz)))
        yield _Bursts([searches[pipeline] for pipeline in group], -np.log10(common_hz * factors))
    if responding := [search for search in preset.searches if search.gaussian_noise_share]:
        shares = (preset.shared_noise_scale * search.gaussian_noise_share for search in responding)
        yield _gaussian_bursts(responding, [draw_fars_hz(share, preset.far_cut_hz) for share in shares], rng)
    for search in preset.searches:
        own_fars_hz = draw_fars_hz(preset.own_noise_share(search), preset.far_cut_hz)
        yield _Bursts([search], -np.log10(own_fars_hz)[np.newaxis])


def _gaussian_bursts(searches: Sequence[Search], fars_hz: Sequence[Floats], rng: np.random.Generator) -> _Bursts:
    """Bursts that every search ranks, each with its own scatter about a common FAR. `fars_hz` has each search's draw.

    Weaker bursts are commoner, so one that a search reports at a given FAR has had luck there: the others' logs of the
    FAR are higher by the variance of the scatter. The same bursts make up a smaller share of a search's noise only
    if it gives them FARs that much higher. A burst is kept by the search that ranks it best, so it counts once.
    """
    shares = np.array([[search.gaussian_noise_share] for search in searches])
    kept = []
    for own, own_fars_hz in enumerate(fars_hz):
        scatter = rng.normal(0, _GAUSSIAN_SCATTER, (len(searches), len(own_fars_hz)))
        scatter[own] -= _GAUSSIAN_SCATTER**2
        all_fars_hz = own_fars_hz * np.exp(scatter - scatter[own]) * shares[own] / shares
        kept.append(all_fars_hz[:, all_fars_hz.argmin(axis=0) == own])
    gaussian = [replace(search, noise_total_mass=_GAUSSIAN_TOTAL_MASS, glitch_share=0) for search in searches]
    return _Bursts(gaussian, -np.log10(np.hstack(kept)))


def _decimated_bursts(preset: Preset, rng: np.random.Generator) -> Iterator[_Bursts]:
    """Each band of lowest FAR comes from honest noise of its own, with more time slides the rarer it is."""
    steps = np.arange(preset.decimated_decades * _DECIMATION_STEPS_PER_DECADE + 1)
    gains = 10 ** (steps / _DECIMATION_STEPS_PER_DECADE)
    edges = np.append(np.log10(gains / preset.far_cut_hz), np.inf)
    bands = [
        list(_honest_bursts(replace(preset, far_cut_hz=preset.far_cut_hz / gain, noise_scale=scale), rng))
        for gain, scale in zip(gains, gains * preset.noise_scale, strict=True)
    ]
    for group in zip(*bands, strict=True):
        in_band = (np.digitize(each.log_ifar.max(axis=0), edges) == step + 1 for step, each in enumerate(group))
        kept = [each.log_ifar[:, is_kept] for each, is_kept in zip(group, in_band, strict=True)]
        yield _Bursts(group[0].searches, np.hstack(kept))


def _overrated_bursts(preset: Preset, rng: np.random.Generator) -> Iterator[_Bursts]:
    """Transients of a kind that a pipeline's background lacks, so that it ranks them like signals."""
    mean_count = preset.overrated_noise_per_day * preset.days * preset.noise_scale / len(preset.searches)
    for search in preset.searches:
        excess = rng.exponential(_OVERRATED_MEAN_EXCESS, (1, rng.poisson(mean_count)))
        headroom = search.log_ifar_ceiling - _OVERRATED_LOWEST_LOG_IFAR
        log_ifar = _OVERRATED_LOWEST_LOG_IFAR + excess % headroom
        yield _Bursts([replace(search, glitch_share=_OVERRATED_GLITCH_SHARE)], log_ifar)


def _triggers_of(
    bursts: _Bursts, first_origin: int, weak_signals: Floats, rng: np.random.Generator
) -> Iterator[Triggers]:
    leader, count = bursts.searches[0], len(bursts.log_ifar[0])
    mass_quantile = rng.random(count)
    is_short = mass_quantile > 1 - _SHORT_TEMPLATE_SHARE
    is_glitch = is_short & (rng.random(count) < leader.glitch_share / _SHORT_TEMPLATE_SHARE)
    tail = rng.uniform(_LARGEST_MISFIT**-leader.glitch_index, 1, count)
    misfit = np.where(is_glitch, tail ** (-1 / leader.glitch_index), 1)
    binaries = draw_from_bank(along(leader.noise_total_mass, mass_quantile), rng)
    is_single = rng.random(count) < min(search.single_detector_share for search in bursts.searches)
    pattern = _draw_patterns(weak_signals, is_single, rng)
    for search, log_ifar in zip(bursts.searches, bursts.log_ifar, strict=True):
        clean_snr = search.snr(log_ifar, binaries.total_mass, is_single, rng)
        detector_snr = _share_snr(clean_snr, misfit, pattern, rng)
        templates = best_template(binaries, clean_snr, rng)
        yield Triggers(search, first_origin + np.arange(count), log_ifar, detector_snr, misfit, templates)


def _draw_weak_signals(preset: Preset, rng: np.random.Generator) -> Floats:
    """Per-detector SNRs of signals near the cut. Searches favour noise that is shared out like these."""
    amplitude = draw_response(_WEAK_SIGNAL_COUNT, rng) * preset.bns_range_mpc
    volume = network_snr(amplitude) ** 3
    amplitude = rng.choice(amplitude, _WEAK_SIGNAL_COUNT, p=volume / volume.sum())
    return above_threshold(with_noise(_WEAK_SIGNAL_SNR * amplitude / network_snr(amplitude)[:, None], rng))


def _draw_patterns(weak_signals: Floats, is_single: Flags, rng: np.random.Generator) -> Floats:
    n_detectors = np.count_nonzero(weak_signals, axis=1)
    singles, coincidences = (
        rng.choice(weak_signals[chosen], len(is_single)) for chosen in (n_detectors == 1, n_detectors > 1)
    )
    return np.where(is_single[:, np.newaxis], singles, coincidences)


def _share_snr(clean_snr: Floats, misfit: Floats, pattern: Floats, rng: np.random.Generator) -> Floats:
    """Share SNR among the pattern's detectors, all above threshold. The misfit adds to the loudest."""
    floor = (pattern > 0) * DETECTOR_THRESHOLD_SNR**2
    weights = (pattern**2 - floor) * rng.lognormal(0, 0.2, pattern.shape)
    spare = np.abs(clean_snr**2 - floor.sum(axis=1))
    power = floor + weights * (spare / weights.sum(axis=1))[:, np.newaxis]
    power[np.arange(len(power)), power.argmax(axis=1)] += clean_snr**2 * (misfit**2 - 1)
    return np.asarray(np.sqrt(power))
