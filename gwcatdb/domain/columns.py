"""Each column of the table of candidates, described once: its type, unit and meaning, its bound, and how it prints."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from gwcatdb.domain.quantities import DETECTOR_QUANTITIES
from gwcatdb.domain.rounding import combined_p_astro_text, far_text, p_astro_text, threshold_safe
from gwcatdb.domain.thresholds import USUAL_THRESHOLDS, Thresholds

#: Rounds a figure for a reader, given its "<", ">" or None.
Printer = Callable[[float, str | None, Thresholds], str]


def _four_digits(value: float, bound: str | None, _: Thresholds) -> str:
    return f"{bound or ''}{value:.4g}"


def _decimals(decimals: int) -> Printer:
    return lambda value, *_: f"{value:.{decimals}f}"


def _far(value: float, bound: str | None, _: Thresholds) -> str:
    return far_text(value, bound)


def _p_astro(value: float, bound: str | None, thresholds: Thresholds) -> str:
    return p_astro_text(value, bound, thresholds.p_astro)


def _combined_p_astro(value: float, bound: str | None, thresholds: Thresholds) -> str:
    return combined_p_astro_text(value, bound, thresholds.p_astro)


def _confidence(value: float, _: str | None, thresholds: Thresholds) -> str:
    return threshold_safe(value, thresholds.confidence)


@dataclass(frozen=True)
class Column:
    """One column. Its values are of the type `kind`, or None.

    `unit` is in astropy's spelling, such as "solMass" or "1/yr". `bound` names the column that holds "<" or ">" where
    the value is only a bound.
    """

    name: str
    description: str
    kind: type = str
    unit: str | None = None
    bound: str | None = None
    printer: Printer = _four_digits

    def text(self, row: Mapping[str, Any], thresholds: Thresholds = USUAL_THRESHOLDS) -> str | None:
        """A row's figure for a reader, with its bound, and never rounded across a threshold."""
        if row[self.name] is None:
            return None
        return self.printer(row[self.name], row[self.bound] if self.bound else None, thresholds)

    def of(self, owner: str, printed_owner: str | None = None) -> "Column":
        """The column as that of one search, model or release, such as `snr_gstlal`."""
        return replace(
            self,
            name=f"{self.name}_{owner}",
            description=f"{printed_owner or owner}: {self.description}",
            bound=f"{self.bound}_{owner}" if self.bound else None,
        )


def _by_name(*columns: Column) -> dict[str, Column]:
    return {column.name: column for column in columns}


_MASS = "solMass"
_CLASSES = {"p_bns": "two neutron stars", "p_nsbh": "a neutron star and a black hole", "p_bbh": "two black holes"}
#: What a candidate takes from the template with the lowest FAR that gives it. A line here is read from
#: tables, stored and shown in every output, once a migration has added it to `triggers` and the views.
TEMPLATE_COLUMNS = _by_name(
    Column("chirp_mass", "Detector-frame chirp mass", float, _MASS, printer=_decimals(2)),
    Column("total_mass", "Detector-frame total mass", float, _MASS, printer=_decimals(1)),
)
_SNR = Column("snr", "SNR", float, printer=_decimals(1))
_TEMPLATE_PARAMETERS = (
    *(Column(f"mass{n}", f"Detector-frame mass {n} of the template", float, _MASS) for n in (1, 2)),
    *(Column(f"spin{n}z", f"Aligned spin {n} of the template", float) for n in (1, 2)),
)
_BY_DETECTOR = _by_name(_SNR, Column("chisq", "Reduced chi-squared", float), *_TEMPLATE_PARAMETERS)


def _in_one_detector(name: str) -> Column:
    quantity, detector = name.split("_")
    column = _BY_DETECTOR[quantity]
    return replace(column, name=name, description=f"{column.description}, in {detector.upper()}")


#: Of one search's loudest trigger in a candidate, in the order of `export`.
SEARCH_COLUMNS = _by_name(
    Column("far_per_year", "FAR", float, "1/yr", "far_bound", _far),
    Column("far_bound", "< or > where the FAR is a bound"),
    _SNR,
    Column("p_astro", "p_astro", float, None, "p_astro_bound", _p_astro),
    Column("p_astro_bound", "< or > where p_astro is a bound"),
    *TEMPLATE_COLUMNS.values(),
    Column("triggered", "Detectors that triggered"),
    *(Column(name, f"Probability of {kind}", float) for name, kind in _CLASSES.items()),
    Column("dq_status", "Data-quality status"),
    *_TEMPLATE_PARAMETERS,
    *map(_in_one_detector, DETECTOR_QUANTITIES),
)
#: Of one model's score of a candidate. A model's `outputs` are among these, unless it has one of its own.
SCORE_COLUMNS = _by_name(
    Column("confidence", "Confidence", float, printer=_confidence),
    Column("confidence_low", "Lower end of the 90% interval of the confidence", float, printer=_confidence),
    Column("confidence_high", "Upper end of the 90% interval of the confidence", float, printer=_confidence),
    Column("outlier_reason", "Why it lies far outside the training data"),
    Column("max_p_astro", "Highest p_astro over the pipelines of the model", float, None, "p_astro_bound", _p_astro),
    Column("combined_far_per_year", "FAR from all the searches together", float, "1/yr", "combined_far_bound", _far),
    Column("combined_far_bound", "< or > where the combined FAR is a bound"),
    Column(
        "combined_p_astro",
        "p_astro from all the searches together",
        float,
        bound="combined_p_astro_bound",
        printer=_combined_p_astro,
    ),
    Column("combined_p_astro_bound", "< or > where the combined p_astro is a bound"),
    Column("signal_rate_per_year", "Rate of signals below a FAR of 1 a year", float, "1/yr"),
)
#: Of a candidate, over all the searches of its release, in the order of `export`.
COLUMNS = _by_name(
    Column("event", "Name of the event"),
    Column("release", "Release"),
    Column("revision", "Revision of the release", int),
    Column("gps_time", "GPS time of the candidate", float, "s"),
    Column("observing_run", "Observing run"),
    Column("observing", "Detectors that were taking data; empty where that is not known"),
    Column("label", "1 for a signal and 0 for noise, in a mock", int),
    Column("pipelines", "Searches that found it"),
    replace(_SNR, description="Network SNR of the trigger with the lowest FAR"),
    *(
        replace(column, description=f"{column.description} of the template with the lowest FAR")
        for column in TEMPLATE_COLUMNS.values()
    ),
    *(
        Column(name, f"Probability of {kind}, from the template with the lowest FAR that gives one", float)
        for name, kind in _CLASSES.items()
    ),
    Column("best_far_per_year", "Lowest FAR of any search", float, "1/yr", "best_far_bound", _far),
    Column("best_far_bound", "< or > where the best FAR is a bound"),
    Column("best_p_astro", "Highest p_astro of any search", float, None, "best_p_astro_bound", _p_astro),
    Column("best_p_astro_bound", "< or > where the best p_astro is a bound"),
    SCORE_COLUMNS["combined_far_per_year"],
    SCORE_COLUMNS["combined_far_bound"],
    SCORE_COLUMNS["combined_p_astro"],
    SCORE_COLUMNS["combined_p_astro_bound"],
    Column("listed_as", "up, down, flagged or secure"),
    Column("superevent_status", "retracted, where GraceDB has withdrawn it"),
    Column("in_catalogue", "Whether it is in the catalogue of its release", bool),
)
