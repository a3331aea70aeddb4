"""Files that we build in the published layouts. Their values are made up."""

import fcntl
import gzip
import io
import json
import tarfile
from contextlib import contextmanager

import h5py
import numpy as np

from tests.support import T0


def xml_table(name, rows):
    columns = "".join(f'<Column Name="{name}:{column}" Type="lstring"/>\n' for column in rows[0])
    lines = (",".join("" if cell is None else json.dumps(cell) for cell in row.values()) for row in rows)
    stream = f'<Stream Name="{name}:table" Type="Local" Delimiter=",">\n' + ",\n".join(lines) + "\n</Stream>"
    return f'<Table Name="{name}:table">\n{columns}{stream}</Table>\n'


def xml_document(*parts, doctype="ligolw_dtd.txt"):
    return (
        f'<?xml version="1.0"?>\n<!DOCTYPE LIGO_LW SYSTEM "{doctype}">\n<LIGO_LW>\n{"".join(parts)}</LIGO_LW>'.encode()
    )


def coincidence(gps_time=T0, **columns):
    time = {"end_time": int(gps_time), "end_time_ns": round(gps_time % 1 * 1e9)}
    figures = {"ifos": "H1,L1", "false_alarm_rate": 1, "combined_far": 1e-6, "snr": 9.0, "mchirp": 5.0}
    return {"coinc_event_id": 0, **time, **figures, **columns}


def coinc_xml(gps_time=T0, program="gstlal_inspiral", extra="", **columns):
    template = {"mass1": 7.0, "mass2": 5.0, "spin1z": 0.1, "spin2z": -0.2}
    singles = [
        {"ifo": ifo, "snr": 6.0 + n, "chisq": 1.1, **template, "event_id": n} for n, ifo in enumerate(["H1", "L1"])
    ]
    links = [{"coinc_event_id": 0, "table_name": "sngl_inspiral", "event_id": n} for n in range(2)]
    return xml_document(
        xml_table("process", [{"program": program, "process_id": 0}]),
        xml_table("coinc_inspiral", [coincidence(gps_time, **columns)]),
        extra,
        xml_table("sngl_inspiral", singles),
        xml_table("coinc_event_map", links),
    )


def tar(members):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as opened:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            opened.addfile(entry, io.BytesIO(content))
    return archive.getvalue()


def candidate_release(gstlal_folder="gstlal_all_sky"):
    """One event that all four searches saw, each with its own p_astro, by path."""
    searches = {
        gstlal_folder: ("GSTLAL_AllSky", "gstlal_inspiral", 0.1),
        "mbta_all_sky": ("MBTA_AllSky", "", 0.2),
        "pycbc_all_sky": ("PYCBC_AllSky", "pycbc", 0.3),
        "pycbc_highmass": ("PYCBC_HighMass", "pycbc", 0.9),
    }
    members = {"search_data_products/README.md": b"The FAR, SNR and pipeline of each GPS time.\n"}
    for name, (tag, program, p_astro) in searches.items():
        folder, stem, xml = f"search_data_products/{name}", f"H1L1-{tag}-{T0:.0f}-1", coinc_xml(T0 + 0.25, program)
        members[f"{folder}/pastro/{stem}.json"] = json.dumps({"Astro": p_astro, "Terrestrial": 1 - p_astro}).encode()
        members |= {f"{folder}/{stem}.xml.gz": gzip.compress(xml)} if "mbta" in name else {f"{folder}/{stem}.xml": xml}
        members[f"{folder}/skymaps/{stem}.fits"] = b"SIMPLE  =                    T".ljust(2880)
        members[f"{folder}/skymaps_ligolw/{stem}.xml"] = coinc_xml(T0 + 0.25, program, snr=99.0)
    return members


def compound(rows):
    types = [(name, "S24" if isinstance(value, str) else "f8") for name, value in rows[0].items()]
    return np.array([tuple(row.values()) for row in rows], dtype=types)


def search_summary(cwb_snr=10.0, **datasets):
    """Two candidates. cWB is the preferred pipeline of the second."""
    first, second = {"gw_name": "GW200101_000000"}, {"gw_name": "GW200101_000140"}
    preferred = {"far": 1e-12, "snr": 10.0, "mchirp": 50.0, "p_Terrestrial": 0.25}
    datasets = {
        "search_summary": [
            first | {"superevent_id": "S1", "gps_time": T0 + 0.5, "pipeline": "gstlal", "dq_status": ""} | preferred,
            second
            | {"superevent_id": "S2", "gps_time": T0 + 100.5, "pipeline": "CWB", "dq_status": "DQ_veto"}
            | preferred,
        ],
        "gstlal": [first | {"combined_far": 1e-9, "snr": 11.0, "mchirp": 20.0, "p_Terrestrial": 0.5, "H1_snr": 8.0}],
        "MBTA": [
            first | {"combined_far": 1e-8, "snr": 9.0, "end_time": T0, "end_time_ns": 25e7},
            second | {"combined_far": np.nan, "snr": np.nan, "end_time": np.nan, "end_time_ns": np.nan},
        ],
        "CWB": [second | {"combined_far": 1e-7, "snr": cwb_snr}],
    } | datasets
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        for name, rows in datasets.items():
            file[name] = compound(rows)
    return content.getvalue()


def gracedb_event(gps_time=T0, graceid="G1", **keys):
    attributes = {"CoincInspiral": {"snr": 9.0, "mchirp": 5.0}}
    event = {"graceid": graceid, "group": "CBC", "pipeline": "gstlal", "search": "AllSky", "gpstime": gps_time}
    return event | {"far": 1e-6, "extra_attributes": attributes} | keys


def gwosc_parameters():
    """As version 2 of the API gives them."""

    def analysis(pipeline, kind, far, **flags):
        figures = [
            {"name": "far", "best": far, "unit": "yr^-1", **flags},
            {"name": "network_matched_filter_snr", "best": 12.0},
            {"name": "p_astro", "best": 0.99, "is_lower_limit": True},
            {"name": "chirp_mass_source", "best": 30.0},
        ]
        return {"name": f"{kind} {pipeline}", "pipeline": pipeline, "pipeline_type": kind, "parameters": figures}

    return [
        analysis("gstlal_allsky", "search", 1e-5, is_upper_limit=True),
        analysis("pycbc_highmass", "search", 2.0),
        analysis("bilby", "pe", 1.0),
    ]


CWB_TEXT = "nevent: 1\nlikelihood: 100\nifo: L1 H1\ntime: 1365450833.412 1365450833.415\nsSNR: 64 36\n"


@contextmanager
def locked(path):
    """HDF5 then fails to get a lock, as it does on a file system that has none."""
    with path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield path
