"""The detectors: which are observing, and how a source's SNR is shared among them."""

import numpy as np

from gwcatdb.simulation.arrays import Floats

#: A detector takes part in a trigger from this SNR up.
DETECTOR_THRESHOLD_SNR = 4.0
#: An overhead, face-on source is seen this much further than the average one.
HORIZON_PER_RANGE = 2.26

#: Whether H1, L1 and V1 are observing -> the share of the time, roughly as in O3.
_DUTY = {
    (1, 1, 1): 0.48,
    (1, 1, 0): 0.16,
    (1, 0, 1): 0.10,
    (0, 1, 1): 0.12,
    (1, 0, 0): 0.03,
    (0, 1, 0): 0.03,
    (0, 0, 1): 0.08,
}
#: Latitude, longitude and the x arm's bearing from north, in degrees. The y arm is 90 degrees to its left.
_SITES = ((46.46, -119.41, 324.0), (30.56, -90.77, 252.3), (43.63, 10.50, 19.4))


def _tangents(latitude: Floats, longitude: Floats, bearing: Floats) -> tuple[Floats, Floats]:
    """Two unit vectors along the sphere: one on the bearing, and one to its left. Axis 0 is x, y, z."""
    sin_longitude, cos_longitude, sin_latitude = np.sin(longitude), np.cos(longitude), np.sin(latitude)
    east = np.array([-sin_longitude, cos_longitude, np.zeros_like(longitude)])
    north = np.array([-sin_latitude * cos_longitude, -sin_latitude * sin_longitude, np.cos(latitude)])
    sine, cosine = np.sin(bearing), np.cos(bearing)
    return cosine * north + sine * east, sine * north - cosine * east


def draw_response(count: int, rng: np.random.Generator) -> Floats:
    """Each detector's amplitude for isotropic sources: 1 if overhead and face-on, 0 if not observing."""
    x_arms, y_arms = _tangents(*np.radians(_SITES).T)
    first, second = _tangents(np.arcsin(rng.uniform(-1, 1, count)), *rng.uniform(0, 2 * np.pi, (2, count)))
    x1, x2, y1, y2 = (np.einsum("in,id->nd", axis, arms) for arms in (x_arms, y_arms) for axis in (first, second))
    plus, cross = (x1**2 - x2**2 - y1**2 + y2**2) / 2, x1 * x2 - y1 * y2
    cos_inclination = rng.uniform(-1, 1, (count, 1))
    observing = rng.choice(np.array(list(_DUTY)), count, p=list(_DUTY.values()))
    return np.asarray(observing * np.hypot(plus * (1 + cos_inclination**2) / 2, cross * cos_inclination))


def with_noise(expected_snr: Floats, rng: np.random.Generator) -> Floats:
    """The matched-filter SNR in Gaussian noise, which is the same for every pipeline."""
    in_phase, quadrature = rng.standard_normal((2, *expected_snr.shape))
    return np.where(expected_snr > 0, np.hypot(expected_snr + in_phase, quadrature), 0)


def above_threshold(detector_snr: Floats) -> Floats:
    """Set to zero the SNR of each detector that takes no part in the trigger."""
    return np.where(detector_snr >= DETECTOR_THRESHOLD_SNR, detector_snr, 0)


def network_snr(detector_snr: Floats) -> Floats:
    """The sum in quadrature."""
    return np.asarray(np.linalg.norm(detector_snr, axis=1))
