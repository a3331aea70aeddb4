"""Print, as Markdown, each population figure that the simulator aims at beside what it gives.

python benchmarks/simulator_fit.py [--seeds N]
"""

import argparse
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.quantities import FEATURE_SETS
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_YEAR
from gwcatdb.simulation import PRESETS, Preset, network, simulate

MATCHED_FILTERS = ["gstlal", "mbta", "pycbc"]
LLPIC_FOUND_BY = {"GMP": 240, "GM": 78, "G": 70, "GP": 26, "P": 24, "M": 23, "MP": 13}
#: The catalogue preset at the cut of the O3 candidate lists, and long enough to measure.
O3_LIKE = replace(PRESETS["catalogue"], days=3000, far_cut_hz=1 / SECONDS_PER_DAY)
#: The sky's searches with many signals and little noise.
INJECTED = replace(PRESETS["sky"], far_cut_hz=2 / SECONDS_PER_DAY, injections_per_day=4000, decimated_decades=0)
#: For each search, the ranges over four populations of the LVK's O3 injections: the power of the FAR with which its
#: volume grows from 0.01 to 1 a year and from 1 to 365, and its share of all that is found below 1 a year.
O3_INJECTIONS = {
    "cwb": ((0.044, 0.075), None, (0.36, 0.55)),
    "gstlal": ((0.034, 0.041), (0.045, 0.047), (0.89, 0.93)),
    "mbta": ((0.126, 0.155), (0.050, 0.062), (0.61, 0.72)),
    "pycbc": ((0.037, 0.052), (0.036, 0.045), (0.65, 0.81)),
    "pycbc_bbh": ((0.059, 0.070), (0.052, 0.060), (0.86, 0.93)),
}
#: Of O4's 153 confident events, the shares that one to four searches have below a FAR, per year.
O4_SEEN_BY = {np.inf: (0.02, 0.03, 0.23, 0.72), 1: (0.15, 0.10, 0.29, 0.46)}


@dataclass(frozen=True)
class Figure:
    """A measured value, which meets its target if it lies within the tolerance."""

    name: str
    value: float
    target: float | None = None
    tolerance: float = 0
    source: str = ""
    format: str = ".1f"


def amount(name: str, value: float, target: float, source: str, format: str = ".1f") -> Figure:
    return Figure(name, value, target, 0.05 * target, source, format)


def mass(name: str, value: float, target: float) -> Figure:
    return Figure(name, value, target, 0.15 * target, "O3")


def share(name: str, value: float, target: float, source: str) -> Figure:
    return Figure(name, value, target, min(0.03, target / 3), source, ".1%")


def ranged(name: str, value: float, limits: tuple[float, float], format: str) -> Figure:
    return Figure(name, value, np.mean(limits), np.ptp(limits) / 2, "injections", format)


def sampled(name: str, value: float, target: float, total: int, source: str) -> Figure:
    """A share of so few real candidates that it is met within two standard errors."""
    count = max(target * total, 1)
    return Figure(name, value, target, 2 * np.sqrt(count * (1 - target)) / total, source, ".2%")


class Mock:
    """A simulation, clustered and labelled by time."""

    def __init__(self, preset: Preset, seed: int) -> None:
        simulation = simulate(preset, seed)
        self.injections = simulation.injections
        nearest = self.injections[["gps_time"]].assign(is_signal=1)
        triggers = pd.merge_asof(simulation.triggers, nearest, on="gps_time", direction="nearest", tolerance=1)
        self.triggers = triggers.assign(
            is_signal=triggers["is_signal"].notna(),
            candidate=(triggers["gps_time"].diff() > 1).cumsum(),
            log_ifar=-np.log10(triggers["far_hz"]),
        )
        self.is_signal = self.triggers.groupby("candidate")["is_signal"].any()
        self.log_ifar = self.triggers.pivot(index="candidate", columns="pipeline", values="log_ifar")

    def found_by(self, chosen: pd.Series) -> pd.Series:
        """The share of each set of matched-filter pipelines, such as "GM", among chosen candidates."""
        seen = self.log_ifar.loc[chosen, MATCHED_FILTERS].notna()
        return seen[seen.any(axis=1)].dot(np.array(list("GMP"), dtype=object)).value_counts(normalize=True)

    def fars_per_year(self, lightest: float, heaviest: float = np.inf) -> pd.DataFrame:
        """Each search's FAR for the signals whose source-frame total mass lies in a range."""
        masses = self.injections.assign(mass=self.injections["mass1_source"] + self.injections["mass2_source"])
        rows = pd.merge_asof(self.triggers, masses[["gps_time", "mass"]], "gps_time", direction="nearest", tolerance=1)
        chosen = rows["candidate"][rows["mass"].between(lightest, heaviest)].unique()
        return SECONDS_PER_YEAR * 10 ** -self.log_ifar.loc[chosen]

    def below_one_a_year(self, chosen: pd.Series) -> float:
        return float((self.log_ifar[chosen].max(axis=1) > np.log10(SECONDS_PER_YEAR)).mean())

    def auc(self, classifier: LogisticRegression | MLPClassifier, features: str) -> float:
        """Train on 80% and test on the rest, with zeros for no trigger."""
        quantities = ["log_ifar" if name == "far_hz" else name for name in FEATURE_SETS[features]]
        inputs = self.triggers.pivot(index="candidate", columns="pipeline", values=quantities).fillna(0)
        train, test, train_labels, test_labels = train_test_split(
            inputs.to_numpy(), self.is_signal, test_size=0.2, random_state=0
        )
        model = make_pipeline(StandardScaler(), classifier).fit(train, train_labels)
        return float(roc_auc_score(test_labels, model.predict_proba(test)[:, 1]))


def count_figures(name: str, mock: Mock, candidates: int, signals: int) -> Iterator[Figure]:
    yield amount(f"{name}: candidates", len(mock.is_signal), candidates, "paper", ",.0f")
    yield amount(f"{name}: signals", mock.is_signal.sum(), signals, "paper", ",.0f")
    yield amount(f"{name}: noise candidates", (~mock.is_signal).sum(), candidates - signals, "paper", ",.0f")


def mdc_figures(seed: int) -> Iterator[Figure]:
    mock = Mock(PRESETS["mdc"], seed)
    signal, noise = mock.is_signal, ~mock.is_signal
    yield from count_figures("`mdc`", mock, 9948, 5910)
    yield share("`mdc`: signals below 1 a year", mock.below_one_a_year(signal), 0.51, "paper")
    # The source has 1 of 403, so anything under 0.5% agrees with it.
    yield Figure("`mdc`: noise below 1 a year", mock.below_one_a_year(noise), 0.0025, 0.0025, "paper", ".2%")
    yield share("`mdc`: signals that cWB finds", mock.log_ifar["cwb"][signal].notna().mean(), 0.26, "paper")
    yield share("`mdc`: BNS injections", (mock.injections["mass1_source"] < 3).mean(), 0.41, "paper")
    snr = mock.triggers["snr"][mock.triggers["is_signal"]]
    for name, quantile, target in (("1st", 0.01, 7), ("50th", 0.5, 11.5), ("90th", 0.9, 19)):
        yield amount(f"`mdc`: signal SNR, {name} percentile", snr.quantile(quantile), target, "MDC11")
    max_ifar_auc = roc_auc_score(signal, mock.log_ifar.max(axis=1))
    yield Figure("`mdc`: AUC of max-IFAR", max_ifar_auc, 0.925, 0.01, "AUC", ".3f")
    for name, classifier, target in (
        ("LR", LogisticRegression(), 0.944),
        ("MLP", MLPClassifier(random_state=0), 0.967),
    ):
        yield Figure(f"`mdc`: AUC of {name}, 21 features", mock.auc(classifier, "full"), target, 0.01, "AUC", ".3f")
        yield Figure(f"`mdc`: AUC of {name}, 3 features", mock.auc(classifier, "basic"), format=".3f")


def llpic_figures(seed: int) -> Iterator[Figure]:
    mock = Mock(PRESETS["llpic"], seed)
    yield from count_figures("`llpic`", mock, 1204, 534)
    yield share("`llpic`: signals below 1 a year", mock.below_one_a_year(mock.is_signal), 0.57, "paper")
    yield share("`llpic`: noise below 1 a year", mock.below_one_a_year(~mock.is_signal), 0.076, "paper")
    neutron_stars = (mock.injections[["mass1_source", "mass2_source"]] < 3).sum(axis=1)
    for name, count, target in (("BNS", 2, 1068), ("NSBH", 1, 711), ("BBH", 0, 585)):
        yield share(f"`llpic`: {name} injections", (neutron_stars == count).mean(), target / 2364, "LLPIC")
    found_by = mock.found_by(mock.is_signal)
    for initials, count in LLPIC_FOUND_BY.items():
        target = count / sum(LLPIC_FOUND_BY.values())
        yield share(f"`llpic`: found by {initials}", found_by.get(initials, 0), target, "LLPIC")


def o3_figures(seed: int) -> Iterator[Figure]:
    mock = Mock(O3_LIKE, seed)
    for pipeline, snr, total_mass, loudest in (
        ("gstlal", 8.5, 56, 41),
        ("mbta", 9, 4.7, 19),
        ("pycbc", 8.5, 7.2, 12),
    ):
        name, own = printed_pipeline(pipeline), mock.triggers[mock.triggers["pipeline"] == pipeline]
        noise = own[~own["is_signal"]]
        yield amount(f"{name} noise: count over FAR x time", len(noise) / O3_LIKE.days, 1, "O3", ".2f")
        yield Figure(f"{name} noise: median SNR", noise["snr"].median(), snr, 0.15, "O3", ".2f")
        yield mass(f"{name} noise: median total mass", noise["total_mass"].median(), total_mass)
        if pipeline == "gstlal":
            yield mass(f"{name} noise: total mass, 95th percentile", noise["total_mass"].quantile(0.95), 334)
            yield share(f"{name} noise: SNR above 10", (noise["snr"] > 10).mean(), 0.06, "O3")
            yield Figure(f"{name} noise: loudest SNR in 333", noise["snr"].quantile(1 - np.log(2) / 333), 73, 25, "O3")
        yield amount(f"{name} signals: highest log10 IFAR", own["log_ifar"].max(), loudest, "O3")
    shared = mock.found_by(~mock.is_signal).drop(list("GMP")).sum()
    yield share("Noise seen by two of G, M and P, or more", shared, 20 / 358, "O3")
    p_astro = mock.triggers[mock.triggers["pipeline"] != "cwb"].groupby("candidate")["p_astro"].max()
    significant = p_astro.reindex(mock.is_signal.index) > 0.5
    yield share("p_astro above 0.5: found by G alone", mock.found_by(significant)["G"], 4 / 27, "O3")


def bbh_search_figures(seed: int) -> Iterator[Figure]:
    searches = PRESETS["sky"].searches
    mock = Mock(replace(O3_LIKE, searches=searches, injections_per_day=10), seed)
    noise = mock.triggers[(mock.triggers["pipeline"] == "pycbc_bbh") & ~mock.triggers["is_signal"]]
    for name, quantile, snr, total_mass in (("5th", 0.05, 7.0, 20), ("50th", 0.5, 7.7, 97), ("95th", 0.95, 9.1, 464)):
        yield Figure(f"PyCBC-BBH noise: SNR, {name} percentile", noise["snr"].quantile(quantile), snr, 0.2, "O3", ".2f")
        yield mass(
            f"PyCBC-BBH noise: total mass, {name} percentile", noise["total_mass"].quantile(quantile), total_mass
        )
    seen = mock.log_ifar.loc[noise["candidate"], MATCHED_FILTERS].notna()
    yield share("PyCBC-BBH noise: seen by G, M or P too", seen.any(axis=1).mean(), 14 / 239, "O3")
    for low, high, target in ((20, 40, 1.07), (60, 80, 1.06), (100, 130, 1.03)):
        counts = (mock.fars_per_year(low, high) < 1).sum()
        name = f"PyCBC-BBH signals of {low} to {high} solar masses, over GstLAL's"
        yield Figure(name, counts["pycbc_bbh"] / counts["gstlal"], target, 0.1, "volumes", ".2f")


def injection_figures(seed: int) -> Iterator[Figure]:
    # The real populations lie about total masses of 30 to 70.
    fars = Mock(INJECTED, seed).fars_per_year(25, 80)
    for pipeline, (*powers, shares) in O3_INJECTIONS.items():
        name, own = printed_pipeline(pipeline), fars[pipeline]
        for (low, high), limits in zip(((0.01, 1), (1, 365)), powers, strict=True):
            if limits:
                power = np.log((own < high).sum() / (own < low).sum()) / np.log(high / low)
                yield ranged(f"{name} signals: power of the FAR, {low} to {high} a year", power, limits, ".3f")
        found = (own < 1).sum() / (fars < 1).any(axis=1).sum()
        yield ranged(f"{name} signals: share of all below 1 a year", found, shares, ".2f")


def o4_figures(seed: int) -> Iterator[Figure]:
    # The real events are those of times when both LIGO detectors were on.
    with patch.object(network, "_DUTY", {(1, 1, 1): 0.75, (1, 1, 0): 0.25}):
        fars = Mock(INJECTED, seed).fars_per_year(15).drop(columns="pycbc_bbh")
    confident = fars[(fars < 1).any(axis=1)]
    for far, targets in O4_SEEN_BY.items():
        for count, target in enumerate(targets, 1):
            name = f"Confident signals: seen by {count}, " + ("at any FAR" if far > 1 else "below 1 a year")
            yield sampled(name, ((confident < far).sum(axis=1) == count).mean(), target, 153, "O4")


def weak_candidate_figures(seed: int) -> Iterator[Figure]:
    """Signals are among them, at O3's rate. O3a's list has no MBTA."""
    log_ifar = Mock(replace(O3_LIKE, searches=PRESETS["sky"].searches, injections_per_day=1.25), seed).log_ifar
    shares = np.zeros(5)
    for lacks, total in ((["cwb", "mbta"], 419), (["cwb"], 469)):
        listed = log_ifar.drop(columns=lacks)
        counts = listed[listed.max(axis=1) < np.log10(SECONDS_PER_YEAR / 30)].count(axis=1)
        shares += np.bincount(counts, minlength=5) / len(counts) * total / 888
    for count, target in ((2, 39), (3, 3), (4, 0)):
        yield sampled(f"Candidates above 30 a year: seen by {count}", shares[count], target / 888, 888, "O3")


def catalogue_figures(seed: int) -> Iterator[Figure]:
    mock = Mock(PRESETS["catalogue"], seed)
    yield Figure("`catalogue`: candidates", len(mock.is_signal), format=",.0f")
    yield Figure("`catalogue`: signals", mock.is_signal.mean(), format=".1%")
    doubtful = mock.triggers[mock.triggers["p_astro"] < 0.9]
    ratio = doubtful["p_astro"].sum() / doubtful["is_signal"].sum()
    yield Figure("`catalogue`: p_astro below 0.9, its sum over the count of signals", ratio, format=".2f")


def table_row(repeats: tuple[Figure, ...]) -> str:
    figure, values = repeats[0], [repeat.value for repeat in repeats]
    mean = np.mean(values)
    measured = f"{mean:{figure.format}} ± {np.std(values, ddof=1):{figure.format}}"
    if figure.target is None:
        return f"| {figure.name} | | | {measured} | | |"
    verdict = "met" if abs(mean - figure.target) <= figure.tolerance else "**missed**"
    target = f"{figure.target:{figure.format}} | {figure.tolerance:{figure.format}}"
    return f"| {figure.name} | {target} | {measured} | {verdict} | {figure.source} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="how many mocks of each preset, 2 or more")
    seeds = range(parser.parse_args().seeds)
    # The paper's classifiers keep scikit-learn's limit on iterations.
    warnings.simplefilter("ignore", ConvergenceWarning)
    print("| Figure | Target | Tolerance | Simulated | Verdict | Source |\n|---|--:|--:|--:|---|---|")
    searches = o3_figures, bbh_search_figures, injection_figures, o4_figures, weak_candidate_figures
    for figures in (mdc_figures, llpic_figures, *searches, catalogue_figures):
        for repeats in zip(*map(figures, seeds), strict=True):
            print(table_row(repeats), flush=True)


if __name__ == "__main__":
    main()
