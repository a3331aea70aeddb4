"""The columns of `export` and `crossmatch`, and those that `--beside` adds to a report's tables."""

from dataclasses import replace

from gwcatdb.candidates.beside import EVIDENCE_COLUMNS, Evidence
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.quantities import DETECTOR_QUANTITIES
from gwcatdb.output.table import Field

_MASS = "solMass"
_CLASSES = {"p_bns": "two neutron stars", "p_nsbh": "a neutron star and a black hole", "p_bbh": "two black holes"}


def _number(name: str, description: str, unit: str | None = None) -> Field:
    return Field(name, description, float, unit=unit)


def _by_name(*fields: Field) -> dict[str, Field]:
    return {each.name: each for each in fields}


#: Of a candidate, over all the searches of its release.
OF_A_CANDIDATE = _by_name(
    Field("event", "Name of the event"),
    Field("release", "Release"),
    Field("revision", "Revision of the release", int),
    _number("gps_time", "GPS time of the candidate", "s"),
    Field("observing_run", "Observing run"),
    Field("observing", "Detectors that were taking data; empty where that is not known"),
    Field("label", "1 for a signal and 0 for noise, in a mock", int),
    Field("pipelines", "Searches that found it"),
    _number("snr", "Network SNR of the trigger with the lowest FAR"),
    _number("chirp_mass", "Detector-frame chirp mass of the template with the lowest FAR", _MASS),
    _number("total_mass", "Detector-frame total mass of the template with the lowest FAR", _MASS),
    *(
        _number(name, f"Probability of {kind}, from the template with the lowest FAR that gives one")
        for name, kind in _CLASSES.items()
    ),
    _number("best_far_per_year", "Lowest FAR of any search", "1/yr"),
    Field("best_far_bound", "< or > where the best FAR is a bound"),
    _number("best_p_astro", "Highest p_astro of any search"),
    Field("best_p_astro_bound", "< or > where the best p_astro is a bound"),
    _number("combined_far_per_year", "FAR from all the searches together", "1/yr"),
    Field("combined_far_bound", "< or > where the combined FAR is a bound"),
    _number("combined_p_astro", "p_astro from all the searches together"),
    Field("combined_p_astro_bound", "< or > where the combined p_astro is a bound"),
    Field("listed_as", "up, down, flagged or secure"),
    Field("superevent_status", "retracted, where GraceDB has withdrawn it"),
)

_OF_A_TRIGGER = _by_name(
    _number("far_per_year", "FAR", "1/yr"),
    Field("far_bound", "< or > where the FAR is a bound"),
    _number("snr", "SNR"),
    _number("chisq", "Reduced chi-squared"),
    _number("p_astro", "p_astro"),
    Field("p_astro_bound", "< or > where p_astro is a bound"),
    _number("chirp_mass", "Detector-frame chirp mass", _MASS),
    _number("total_mass", "Detector-frame total mass", _MASS),
    Field("triggered", "Detectors that triggered"),
    *(_number(name, f"Probability of {kind}") for name, kind in _CLASSES.items()),
    Field("dq_status", "Data-quality status"),
    *(_number(f"mass{n}", f"Detector-frame mass {n} of the template", _MASS) for n in (1, 2)),
    *(_number(f"spin{n}z", f"Aligned spin {n} of the template") for n in (1, 2)),
)
_STATUS = Field("status", "listed, retracted, not listed, or not searched where it did not search then")


def suffixed(field: Field, name: str, printed: str | None = None) -> Field:
    """The field as that of one search, model or release."""
    return replace(field, name=f"{field.name}_{name}", description=f"{printed or name}: {field.description}")


def search_field(figure: str, pipeline: str) -> Field:
    if figure in DETECTOR_QUANTITIES:
        quantity, detector = figure.split("_")
        plain = _OF_A_TRIGGER[quantity]
        field = replace(plain, name=figure, description=f"{plain.description}, in {detector.upper()}")
    else:
        field = _OF_A_TRIGGER[figure]
    return suffixed(field, pipeline, printed_pipeline(pipeline))


def evidence_fields(evidence: Evidence) -> list[Field]:
    """The fields for what another release says of each event, in the order of `Evidence.on`."""
    fields = (OF_A_CANDIDATE.get(name, _STATUS) for name in EVIDENCE_COLUMNS)
    return [suffixed(each, evidence.label, str(evidence.revision)) for each in fields]
