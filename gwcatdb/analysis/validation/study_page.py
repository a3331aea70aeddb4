"""A validation study's page."""

from matplotlib.figure import Figure

from gwcatdb.analysis.validation import study_figures as figures
from gwcatdb.analysis.validation import study_tables as tables
from gwcatdb.analysis.validation.study import NEUTRON_STAR_MASS, Study
from gwcatdb.domain.coverage import describe_pairs
from gwcatdb.domain.methods import RECIPES
from gwcatdb.domain.studies import printed_method
from gwcatdb.domain.units import describe_far_cut
from gwcatdb.output.page import Plot, Section, page_files
from gwcatdb.output.plotting import house_style

_BANDS = "Lines are means over the splits, and bands hold 90% of them."
_NAMING_FIELDS = ("method", "features", "metric", "region")


def study_files(study: Study, number: int) -> dict[str, str | bytes]:
    """The page, each figure as PDF and PNG, and each table as LaTeX and CSV, by file name."""
    mock, test = study.subjects.mock, study.subjects.test
    title = f"Validation on {mock}" + (f", tested on {test}" if test else "")
    with house_style():
        return page_files(title, _facts(study, number), study.caveat, _sections(study), naming=_NAMING_FIELDS)


def study_figures(study: Study) -> dict[str, Figure]:
    return {plot.name: plot.figure for section in _sections(study) for plot in section.plots}


def study_summary(study: Study) -> str:
    """The mean AUCs, in a line for each feature set."""
    aucs, tested = study.summary.metrics.query("metric == 'auc'"), study.summary.tested
    lines = [
        f"  AUC, {features} features: "
        + ", ".join(f"{printed_method(method)} {mean:.3f}" for method, mean in rows[["method", "mean"]].to_numpy())
        for features, rows in aucs.groupby("features", sort=False)
    ]
    if tested.n_lost:
        lines.append(
            f"  The FAR cut leaves {tested.n_lost / tested.n_signals:.0%} of the signals with no trigger. They count "
            "as misses here; the page also gives the AUC without them."
        )
    return "\n".join(lines)


def _facts(study: Study, number: int) -> dict[str, str]:
    tested, sample, subjects = study.summary.tested, study.design.training, study.subjects
    facts = {
        f"Study {number}": f"{study}.",
        "Training mock": f"{sample.is_signal.sum():,} signals and {(~sample.is_signal).sum():,} noise events.",
        "Each test set": f"{tested.n_signals:,} signals and {tested.n_noise:,} noise events.",
    }
    if RECIPES[study.settings.recipe].heeds_far_cut:
        facts["FAR cut"] = (
            f"{describe_far_cut(subjects.coverage.far_cut_hz)}. It leaves {tested.n_lost:,} of the test signals with "
            "no trigger, and they count as misses."
        )
    else:
        own_cut = describe_far_cut((subjects.test or subjects.mock).coverage.far_cut_hz)
        facts["FAR cut"] = f"the test mock's own ({own_cut}). The {study.settings.recipe} recipe applies no other."
    for features, mock in sample.mocks.items():
        facts[f"The {len(mock.inputs)} {features} inputs"] = f"{describe_pairs(mock.inputs)}."
    if not _has_bns(study):
        facts["BNS"] = "no test candidate matches an injection with neutron-star masses, so there is no plot of them."
    return facts


def _has_bns(study: Study) -> bool:
    sample = study.design.tested
    return bool((sample.is_bns & sample.survives)[study.first_split.test_rows].any())


def _sections(study: Study) -> list[Section]:
    ranking = [
        Plot(
            "roc",
            "ROC curves",
            f"{_BANDS} Conformal prediction keeps a ranking, so confidence gives the same curves.",
            figures.roc(study),
        ),
        Plot(
            "precision-sensitivity",
            "Precision against sensitivity",
            f"At the mock's own share of signals. {_BANDS}",
            figures.precision_sensitivity(study),
        ),
    ]
    by_threshold = [
        Plot(
            measure,
            f"{measure.capitalize()} against the threshold",
            f"{text} {_BANDS}",
            figures.against_threshold(study, measure),
        )
        for measure, text in (
            ("sensitivity", "With conformal prediction it is diagonal, but for tied scores such as a p_astro of 1."),
            ("precision", "At the mock's own share of signals."),
        )
    ]
    coverage = Plot(
        "coverage", "Coverage against alpha", f"{tables.guarantee(study)} {_BANDS}", figures.coverage(study)
    )
    return [
        Section("Ranking", ranking, [tables.auc_table(study)]),
        Section("Counts and precision", tables=[tables.counts_table(study), tables.realistic_table(study)]),
        Section("Thresholds", by_threshold, [tables.thresholds_table(study)]),
        Section("Coverage", [coverage], [tables.coverage_table(study)]),
        Section("Confidence against IFAR", _scatter_plots(study), [tables.quadrants_table(study)]),
        Section("Metrics", tables=[tables.metrics_table(study)], is_folded=True),
    ]


def _scatter_plots(study: Study) -> list[Plot]:
    caption = (
        "The first split's test candidates. The dashed lines are confidence 0.5 and a FAR of one a year, and a "
        f"log10 IFAR above {figures.HIGHEST_LOG_IFAR} is drawn there."
    )
    everything = figures.confidence_against_ifar(study)
    plots = [Plot("confidence-ifar", "Confidence against IFAR", caption, everything)]
    if _has_bns(study):
        caption = f"The same, for injections with both masses at most {NEUTRON_STAR_MASS:g} solar masses."
        bns = figures.confidence_against_ifar(study, only_bns=True)
        plots.append(Plot("confidence-ifar-bns", "BNS injections alone", caption, bns))
    return plots
