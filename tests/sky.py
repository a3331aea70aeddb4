"""Two simulated releases, in which the candidates that tests name are built row by row.

They have no `simulated` column, which would make mocks of them: they stand for real releases, on the real timeline.
`spring` lies in O3a and has no MBTA. `winter` lies in O3b. Both have a FAR cut of one a day.
"""

import numpy as np

from tests.support import T0, trigger, write_table

DAY_S = 86400
#: At 2019-05-01 00:00:00 UTC.
SPRING_S = -245 * DAY_S

#: In `winter`, one a day: three weak triggers; three very loud ones; two that only MBTA saw; one that only GstLAL saw.
MARGINAL, LOUD, WEAK, QUIET, LONE = (f"GW2001{day:02}_120000" for day in range(2, 7))
#: Every model up-ranks the first and down-ranks the second. The third is up-ranked, with an SNR that no mock has.
UP, DOWN, FLAGGED = (f"GW2001{day:02}_120000" for day in range(7, 10))
#: PyCBC-BBH, which no model reads, gives both a high p_astro. No other search saw the first.
UNSCORED, BBH_FAVOURED = "GW200110_120000", "GW200111_120000"
#: In `spring`.
SPRING_UP, SPRING_DOWN, SPRING_UNSCORED = (f"GW1905{day:02}_120000" for day in range(2, 5))

#: By name, each trigger's pipeline, FAR in hertz, SNR and p_astro.
_WINTER = {
    MARGINAL: [("gstlal", 3e-6, 8.8, 0.02), ("mbta", 2e-7, 9.0, 0.05), ("pycbc", 1e-7, 9.25, 0.25)],
    LOUD: [("gstlal", 1e-20, 24.0, 1.0), ("mbta", 1e-13, 23.0, 1.0), ("pycbc", 1e-12, 23.5, 0.999)],
    WEAK: [("mbta", 9e-6, 8.5, 0.001)],
    QUIET: [("mbta", 8e-6, 8.0, 0.002)],
    LONE: [("gstlal", 1e-12, 17.0, 0.999)],
    UP: [("gstlal", 1e-13, 15.0, 0.3), ("mbta", 1e-11, 14.5, 0.2), ("pycbc", 1e-11, 14.5, 0.1)],
    DOWN: [("mbta", 1.1e-5, 7.5, 0.9)],
    FLAGGED: [("gstlal", 1e-15, 900.0, 0.001)],
    UNSCORED: [("pycbc_bbh", 1e-8, 9.0, 0.8)],
    BBH_FAVOURED: [("gstlal", 4e-6, 8.0, 0.125), ("pycbc", 2e-6, 8.2, 0.375), ("pycbc_bbh", 2e-8, 8.5, 0.7)],
}
_SPRING = {
    SPRING_UP: [("gstlal", 1e-13, 15.0, 0.4), ("pycbc", 1e-11, 14.5, 0.3)],
    SPRING_DOWN: [("gstlal", 1.1e-5, 7.5, 0.7)],
    SPRING_UNSCORED: [("pycbc_bbh", 2e-8, 8.5, 0.6)],
}
#: Beside those, each release has this many signals, noise events, and noise events that only PyCBC-BBH saw.
N_SIGNALS, N_NOISE, N_BBH_NOISE = 24, 72, 12
N_CANDIDATES = {"spring": 111, "winter": 118}
N_SCORED = {"spring": 98, "winter": 105}


def gps_time(name):
    """Of a named candidate of `winter`."""
    return T0 + (int(name[6:8]) - 1) * DAY_S + DAY_S / 2 + 0.5


def _rows(named, pipelines, start_s, seed):
    rng = np.random.default_rng(seed)
    signals = [
        [(each, 10 ** -(7 + loudness / 2 + rng.random()), 9 + loudness / 3 + rng.random(), 0.99) for each in pipelines]
        for loudness in rng.permutation(N_SIGNALS)
    ]
    searches = [*pipelines * (N_NOISE // len(pipelines)), *["pycbc_bbh"] * N_BBH_NOISE]
    noise = [[(each, rng.uniform(0.02, 1) / DAY_S, rng.uniform(7, 9), rng.uniform(0, 0.1))] for each in searches]
    # Four a day, after the named ones, and in no order of kind.
    later_days = 12 + rng.permutation(len(signals) + len(noise)) / 4
    days = [*(int(name[6:8]) - 0.5 for name in named), *later_days]
    return [
        trigger(start_s + day * DAY_S + 0.5 + place / 128, pipeline, far_hz=far_hz, snr=snr, p_astro=p_astro)
        for day, found in zip(days, [*named.values(), *signals, *noise], strict=True)
        for place, (pipeline, far_hz, snr, p_astro) in enumerate(found)
    ]


def write_sky(folder):
    """Each release's trigger file, by its name."""
    return {
        "spring": write_table(folder / "simulated-spring.csv", _rows(_SPRING, ["gstlal", "pycbc"], SPRING_S, 1)),
        "winter": write_table(folder / "simulated-winter.csv", _rows(_WINTER, ["gstlal", "mbta", "pycbc"], 0, 2)),
    }


def sky_rows(louder_by=0.0, start_s=0):
    """A far smaller sky. The first is up-ranked, the second down-ranked, and the third has two GstLAL triggers."""
    loud = {"far_hz": 1e-13, "snr": 15 + louder_by, "p_astro": 0.2, "chirp_mass": 25.0}
    quiet = {"far_hz": 1e-5, "snr": 7 + louder_by, "chirp_mass": 3.0}
    return [
        *(trigger(start_s + 0.5, pipeline, **loud) for pipeline in ("gstlal", "mbta", "pycbc")),
        trigger(start_s + 100.5, **quiet, p_astro=0.9),
        trigger(start_s + 200.4, **quiet | {"snr": 6}, p_astro=0.01),
        *(trigger(start_s + 100 * n + 0.5, **quiet | {"snr": 7 + n / 9}, p_astro=0.01) for n in range(2, 12)),
    ]
