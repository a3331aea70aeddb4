"""A validation study's tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gwcatdb.analysis.validation.measures import UNIT_GRID
from gwcatdb.analysis.validation.study import Study
from gwcatdb.analysis.validation.summary import LIST_LENGTH
from gwcatdb.domain.studies import printed_method
from gwcatdb.models.recipes import procedure
from gwcatdb.output.table import Field, Record, Table

_COVERAGE_ALPHAS = (0.05, 0.1, 0.3, 0.5)
_BINOMIAL = "Brackets hold 90% binomial intervals, which count each candidate once however many splits tested it."
_SELECTION = "A classifier selects at confidence 0.5, Max IFAR at a FAR of one a year, and Max p_astro at 0.5."


def guarantee(study: Study) -> str:
    """What the recipe promises of coverage, and whether this study keeps its conditions."""
    text = f"The {study.settings.recipe} recipe {procedure(study.settings.recipe).guarantee}"
    if lost := study.summary.tested.n_lost:
        share = lost / study.summary.tested.n_signals
        text += f" Signals lost to the FAR cut are misses, so for signals this holds only above alpha = {share:.2f}."
    if study.subjects.test:
        text += " Nothing is guaranteed here, since the test mock need not resemble the training mock."
    return text


def metrics_table(study: Study) -> Table:
    fields = [Field("metric", "The metric", heading="Metric")]
    fields += [_number(name, name.capitalize() if name != "sd" else "SD", 4) for name in ("mean", "sd", "low", "high")]
    caption = (
        "The mean, standard deviation, and 5th and 95th percentiles over the splits. For precision_at_fraction and "
        "false_up_rankings, the mean and the bounds come from the pooled counts and their binomial intervals."
    )
    return _table(study, "metrics", "Every metric", caption, fields, study.metric_records())


def auc_table(study: Study) -> Table:
    names = {"auc": "ROC AUC", "auc_within_cut": "ROC AUC within the cut", "precision_auc": "Precision-sensitivity AUC"}
    records = _records(study, "auc")
    fields = [field for name, heading in names.items() if name in records[0] for field in _with_sd(name, heading)]
    caption = "Mean and standard deviation over the splits."
    if study.summary.tested.n_lost:
        caption += " Signals lost to the FAR cut are misses, except in the AUC within the cut."
    return _table(study, "auc", "Areas under the curves", caption, fields, records)


def counts_table(study: Study) -> Table:
    fields = [_number(name, name.upper(), 1) for name in ("tp", "fp", "fn", "tn")]
    fields += [*_bounded("sensitivity", "Sensitivity", 3), *_bounded("false_positive_rate", "False-positive rate", 4)]
    caption = (
        f"True and false positives and negatives in the test set, as means over the splits. {_SELECTION} {_BINOMIAL}"
    )
    return _table(study, "counts", "Counts at the usual thresholds", caption, fields, _rates(study))


def realistic_table(study: Study) -> Table:
    share = study.settings.signal_fraction
    fields = [
        _number("precision", ("Precision", "in the mock"), 3),
        *_bounded("precision_at_fraction", ("Precision", f"at {100 * share:g}% signals"), 3),
        *_bounded("true_up_rankings", ("True", "up-rankings"), 1),
        *_bounded("false_up_rankings", ("False", "up-rankings"), 2),
        Field("signal_fraction", "The share of signals in the list", float),
    ]
    caption = (
        f"What the test set's rates would give in a list of {LIST_LENGTH:,} candidates, {100 * share:g}% of them "
        "signals. The list has the test set's FAR cut: a tighter one keeps louder noise, and does worse. Up-ranked "
        f"means confidence of at least 0.5 with no FAR as low as one a year. {_SELECTION} {_BINOMIAL} "
        "Those of precision take the worst of both rates."
    )
    records = [record | {"signal_fraction": share} for record in _rates(study)]
    return _table(study, "realistic", "At a realistic share of signals", caption, fields, records)


def coverage_table(study: Study) -> Table:
    records = []
    for (features, method), bands in study.summary.bands.items():
        for alpha in _COVERAGE_ALPHAS if "coverage_signals" in bands else ():
            record: dict[str, Any] = {"features": features, "method": method, "alpha": alpha, "target": 1 - alpha}
            step = UNIT_GRID.tolist().index(alpha)
            for label in ("signals", "noise"):
                band = bands[f"coverage_{label}"]
                record |= {label: band.mean[step], f"{label}_low": band.low[step], f"{label}_high": band.high[step]}
            records.append(record)
    fields = [_number("alpha", "Alpha", 2), _number("target", "1 - alpha", 2)]
    fields += [*_bounded("signals", "Signals", 3), *_bounded("noise", "Noise", 3)]
    caption = (
        f"The share whose prediction set holds the true label, with the range of 90% of splits. {guarantee(study)}"
    )
    return _table(study, "coverage", "Coverage of each label", caption, fields, records)


def quadrants_table(study: Study) -> Table:
    regions = {"both": "Both select", "neither": "Neither selects", "up": "Up-ranked", "down": "Down-ranked"}
    records = [
        {"features": record["features"], "method": record["method"], "region": region}
        | {label: record[f"{region}_{label}"] for label in ("signals", "noise")}
        | {f"unique_{label}": record.get(f"{region}_unique_{label}") for label in ("signals", "noise")}
        for record in _records(study, "up_signals")
        for region in regions
    ]
    fields = [
        Field("region", "The quadrant", heading="Quadrant", show=lambda record: regions[record["region"]]),
        *(_number(label, label.capitalize(), 1) for label in ("signals", "noise")),
        *(_number(f"unique_{label}", ("Unique", label), 1) for label in ("signals", "noise")),
    ]
    caption = (
        "Confidence 0.5 against a FAR of one a year, as mean counts over the splits. Up-ranked candidates pass the "
        "first alone, and down-ranked ones the second alone. Unique ones are so ranked by no other classifier."
    )
    return _table(study, "quadrants", "Quadrants", caption, fields, records)


def thresholds_table(study: Study) -> Table:
    fields = [
        *_bounded("threshold_precision", "Precision reaches 1", 2),
        *_bounded("threshold_roc", "Nearest the ROC's corner", 2),
    ]
    caption = (
        "The highest confidence of any noise candidate in the test set, and the confidence that brings the ROC "
        "nearest to its top left corner. Each is a mean, with the 5th and 95th percentiles over the splits; the "
        "95th is the cautious choice. The first rests on one candidate, and rises with the size of the test set."
    )
    return _table(
        study, "thresholds", "Two ways to choose a threshold", caption, fields, _records(study, "threshold_roc")
    )


def _records(study: Study, metric: str) -> list[dict[str, Any]]:
    """A record for each method that has this metric: each mean under its name, with `_sd`, `_low` and `_high`."""
    records: dict[tuple[str, str], dict[str, Any]] = {}
    for row in study.metric_records():
        record = records.setdefault((row["features"], row["method"]), {key: row[key] for key in ("features", "method")})
        record |= {
            row["metric"]: row["mean"],
            **{f"{row['metric']}_{part}": row[part] for part in ("sd", "low", "high")},
        }
    return [record for record in records.values() if metric in record]


def _rates(study: Study) -> list[dict[str, Any]]:
    records = _records(study, "tp")
    for record in records:
        for name, rate in study.summary.rates[record["features"], record["method"]].items():
            record |= {name: rate.value, f"{name}_low": rate.low, f"{name}_high": rate.high}
    return records


def _number(name: str, heading: str | tuple[str, ...], decimals: int) -> Field:
    return Field(name, name, float, heading, decimals=decimals)


def _with_sd(name: str, heading: str) -> list[Field]:
    def show(record: Record) -> str:
        spread = record[f"{name}_sd"]
        return f"{record[name]:.3f}" + ("" if spread is None else f" ± {spread:.3f}")

    return [Field(name, heading, float, heading, show=show), Field(f"{name}_sd", "Its standard deviation", float)]


def _bounded(name: str, heading: str | tuple[str, ...], decimals: int) -> list[Field]:
    ends = f"{name}_low", f"{name}_high"

    def show(record: Record) -> str | None:
        value = record.get(name)
        if value is None or value != value:
            return None
        return f"{value:.{decimals}f} [{', '.join(f'{record[end]:.{decimals}f}' for end in ends)}]"

    return [replace(_number(name, heading, decimals), show=show), *(Field(end, end, float) for end in ends)]


def _table(
    study: Study, name: str, title: str, caption: str, fields: Sequence[Field], records: Sequence[Record]
) -> Table:
    """Every table starts with the feature set and the method, and says which recipe and data it rests on."""
    mock, test = study.subjects.mock, study.subjects.test or study.subjects.mock
    basis = {"recipe": study.settings.recipe, "training_data": mock.kind, "test_data": test.kind}
    first = [
        Field("features", "The feature set", heading="Features"),
        Field("method", "The method", heading="Method", show=lambda record: printed_method(record["method"])),
    ]
    last = [Field(key, key) for key in basis]
    rows = [{**record, **basis} for record in records]
    return Table(name, title, f"{caption} For {study}.", [*first, *fields, *last], rows)
