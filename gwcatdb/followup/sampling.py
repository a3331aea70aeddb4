"""Parameter estimation on this machine, with Bilby and dynesty."""

import logging
import tempfile
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np

from gwcatdb.cores import one_thread
from gwcatdb.followup import extra
from gwcatdb.followup.noise import Segment
from gwcatdb.followup.plan import COSMOLOGY, REFERENCE_FREQUENCY_HZ, Plan

log = logging.getLogger(__name__)

_PROGRESS_EVERY_S = 30
#: A distance is measured to one part in the SNR, so these resolve it up to an SNR of about 100.
_DISTANCE_STEPS = 700


def sample_posterior(plan: Plan, segments: Sequence[Segment], *, seed: int, workers: int) -> bytes:
    """Run the analysis, and return Bilby's result file as JSON. The file itself says whether it is a preview."""
    bilby = extra.load("bilby")
    with _quiet(), one_thread(), tempfile.TemporaryDirectory(prefix="gwcatdb-") as folder:
        bilby.core.utils.random.seed(seed)
        bilby.gw.cosmology.set_cosmology(COSMOLOGY)
        priors = build_priors(bilby, plan)
        log.info("Preparing the likelihood")
        likelihood = build_likelihood(bilby, plan, segments, priors, Path(folder))
        result = bilby.run_sampler(
            likelihood,
            priors,
            label="preview" if plan.effort.is_preview else "full",
            outdir=folder,
            sampler="dynesty",
            **plan.sampler_settings,
            seed=seed,
            npool=workers,
            use_ratio=True,
            check_point=False,
            check_point_plot=False,
            resume=False,
            print_method="interval-60",
            print_func=_Progress(plan.effort.dlogz),
            save=False,
            result_class=bilby.gw.result.CBCResult,
            meta_data={"gwcatdb": {"event": plan.target.name, "is_preview": plan.effort.is_preview, "seed": seed}},
        )
        log.info("Recovering the distance, time and sky position of %d samples", len(result.posterior))
        # Bilby draws progress bars here, and has no switch for them.
        with redirect_stdout(StringIO()):
            result.posterior = bilby.gw.conversion.generate_all_bbh_parameters(
                result.posterior, likelihood, priors, npool=workers
            )
        path = Path(folder, "result.json")
        result.save_to_file(filename=str(path), extension="json")
        return path.read_bytes()


def build_priors(bilby: Any, plan: Plan) -> Any:
    priors = bilby.core.prior.PriorDict(plan.priors())
    centre, window_s = plan.target.gps_time, plan.target.time_window_s
    priors["geocent_time"] = bilby.core.prior.Uniform(centre - window_s, centre + window_s, name="geocent_time")
    return priors


def build_likelihood(bilby: Any, plan: Plan, segments: Sequence[Segment], priors: Any, folder: Path) -> Any:
    grid = {"duration": plan.duration_s, "sampling_frequency": plan.sampling_frequency_hz}
    band = {"minimum_frequency": plan.effort.minimum_frequency_hz, "maximum_frequency": plan.maximum_frequency_hz}
    detectors = bilby.gw.detector.InterferometerList([segment.detector for segment in segments])
    for detector, segment in zip(detectors, segments, strict=True):
        detector.set_strain_data_from_frequency_domain_strain(segment.data, start_time=segment.start_gps, **grid)
        detector.power_spectral_density = bilby.gw.detector.PowerSpectralDensity(
            frequency_array=detector.frequency_array, psd_array=segment.psd
        )
        detector.minimum_frequency, detector.maximum_frequency = band.values()
    waveforms = bilby.gw.WaveformGenerator(
        **grid,
        frequency_domain_source_model=bilby.gw.source.lal_binary_black_hole,
        parameter_conversion=bilby.gw.conversion.convert_to_lal_binary_black_hole_parameters,
        waveform_arguments={
            "waveform_approximant": plan.effort.waveform,
            "reference_frequency": REFERENCE_FREQUENCY_HZ,
            "catch_waveform_errors": True,
            **band,
        },
    )
    table = folder / "distances.npz"
    np.savez(table, **distance_table(bilby, priors["luminosity_distance"], plan.effort.marginalises_phase))
    return bilby.gw.GravitationalWaveTransient(
        detectors,
        waveforms,
        priors=priors,
        time_marginalization=True,
        distance_marginalization=True,
        phase_marginalization=plan.effort.marginalises_phase,
        distance_marginalization_lookup_table=str(table),
        reference_frame=plan.reference_frame,
    )


def distance_table(bilby: Any, prior: Any, marginalises_phase: bool) -> dict[str, Any]:
    """The distance-marginalised log-likelihood on Bilby's grid of <d|h> and <h|h>, as Bilby caches it.

    Bilby takes minutes over this table. Even steps in the logarithm of distance give it in seconds.
    """
    reference = prior.rescale(0.5)
    distances = np.geomspace(prior.minimum, prior.maximum, _DISTANCE_STEPS)
    log_weights = np.log(prior.prob(distances) * np.gradient(distances))
    log_weights[[0, -1]] -= np.log(2)
    log_weights -= np.logaddexp.reduce(log_weights)
    scale = reference / distances
    if marginalises_phase:
        overlaps = bilby.gw.utils.ln_i0(np.outer(np.logspace(-5, 10, 800), scale))
    else:
        overlaps = np.outer(np.hstack([-np.logspace(3, -3, 400), np.logspace(-3, 10, 400)]), scale)
    rows = []
    for power in np.logspace(-5, 10, 400):
        terms = overlaps + (log_weights - power * scale**2 / 2)
        peaks = terms.max(axis=1)
        terms -= peaks[:, None]
        # The floor spares the slow path that `exp` takes when it underflows.
        rows.append(peaks + np.log(np.exp(np.maximum(terms, -50, out=terms), out=terms).sum(axis=1)))
    checked = np.linspace(prior.minimum, prior.maximum, 10_000)
    return {
        "lookup_table": np.array(rows),
        "distance_array": checked,
        "prior_array": prior.prob(checked),
        "reference_distance": reference,
        "phase_marginalization": marginalises_phase,
    }


class _Progress:
    def __init__(self, goal: float) -> None:
        self._goal, self._last = goal, -np.inf

    def __call__(self, results: Any, iteration: int, calls: int, **_: Any) -> None:
        if time.monotonic() - self._last >= _PROGRESS_EVERY_S:
            self._last = time.monotonic()
            so_far = f": it is {results.delta_logz:.1f} after {calls:,} likelihoods" if iteration > 1 else ""
            log.info("Sampling until dlogz falls below %g%s", self._goal, so_far)


@contextmanager
def _quiet() -> Iterator[None]:
    """Bilby logs its whole configuration, and it and its dependencies warn of their own deprecations."""
    logger = logging.getLogger("bilby")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
