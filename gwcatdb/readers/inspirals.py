"""A coincidence and its single-detector triggers, which LIGO_LW and GraceDB describe under the same names."""

from collections.abc import Sequence

from gwcatdb.domain.quantities import DETECTORS, TEMPLATE_PARAMETERS, chirp_mass_of
from gwcatdb.domain.rows import Record
from gwcatdb.readers.request import Reading
from gwcatdb.readers.unread import unread_figures
from gwcatdb.readers.values import Entry, number, split_time, text

#: A reduced chi-squared this high is vetoed by the searches, so beside several degrees of freedom it is a raw one.
_RAW_CHISQ = 10
#: `false_alarm_rate` is no FAR: it is null, a placeholder or a probability, depending on the pipeline.
_OF_A_COINCIDENCE = ("combined_far", "snr", "mchirp", "mass", "false_alarm_rate")


def triggered_ifos(coincidence: Entry, singles: Sequence[Entry]) -> str:
    return text(coincidence, "ifos") or ",".join(text(single, "ifo") for single in singles)


def inspiral_record(coincidence: Entry, singles: Sequence[Entry], where: str, reading: Reading) -> Record:
    reading.leave_unread("figures", unread_figures(coincidence, _OF_A_COINCIDENCE))
    record: Record = {
        "gps_time": split_time(coincidence, "end_time", where),
        "far_hz": number(coincidence, "combined_far", where),
        "snr": number(coincidence, "snr", where),
        "chirp_mass": number(coincidence, "mchirp", where),
        "total_mass": number(coincidence, "mass", where),
    }
    # The loudest comes last, so that its template stands for the network's.
    for single in sorted(singles, key=lambda single: number(single, "snr", where) or 0):
        measured = {name: number(single, name, where) for name in ("snr", "chisq", *TEMPLATE_PARAMETERS)}
        if measured["mass1"] and measured["mass2"]:
            record |= {name: measured[name] for name in TEMPLATE_PARAMETERS}
        if (detector := text(single, "ifo").lower()) in DETECTORS:
            record |= {f"{name}_{detector}": value for name, value in measured.items()}
        elif detector:
            reading.leave_unread("detectors", [detector.upper()])
        if (measured["chisq"] or 0) > _RAW_CHISQ and (number(single, "chisq_dof", where) or 0) > 1:
            reading.remarks["Chi-squared values that seem not to be reduced, and are stored as written"] += 1
    mass1, mass2 = record.get("mass1", 0), record.get("mass2", 0)
    if not record["chirp_mass"] and mass1 > 0 and mass2 > 0:
        record["chirp_mass"] = chirp_mass_of(mass1, mass2)
    return record
