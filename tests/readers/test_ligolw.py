import gzip
import io
import re

import pytest

from gwcatdb.readers import read
from tests.readers.samples import coinc_xml, coincidence, xml_document, xml_table

FILES = {
    "G197392_coinc.xml.gz": "pycbc",
    "G211117_coinc.xml.gz": "gstlal",
    "cbc-lm.xml": "gstlal",
    "cbc-mbta.xml": "mbta",
    "first2years-gstlal.xml.gz": "gstlal",
    "gstlal-coinc.xml.gz": "gstlal",
    "sim-inj.xml": None,
}


def tables_by_igwn_ligolw(path):
    """Its tokenizer and its types, on the tables that we read. Old ids are declared as text, which it accepts."""
    from igwn_ligolw import ligolw, utils

    content = path.read_bytes()
    text = (gzip.decompress(content) if path.suffix == ".gz" else content).decode()
    wanted = r'<Table Name="(?:\w+:)?(?:coinc_inspiral|sngl_inspiral|sim_inspiral|coinc_event_map):table".*?</Table>'
    body = "".join(re.findall(wanted, text, re.DOTALL)).replace("ilwd:char", "lstring")
    # Under other names the tables are not checked against today's definitions.
    body = re.sub(r'(<(?:Table|Stream)[^>]* Name=")(?:\w+:)?(\w+):table', r"\1any_\2:table", body)
    document = utils.load_fileobj(io.BytesIO(f"<LIGO_LW>{body}</LIGO_LW>".encode()))
    return {table.Name.removeprefix("any_"): table for table in document.getElementsByTagName(ligolw.Table.tagName)}


@pytest.mark.parametrize(("name", "pipeline"), FILES.items())
def test_real_files_agree_with_igwn_ligolw(shared_data, name, pipeline):
    path = shared_data / "ligolw" / name
    delivery, theirs = read([path]), tables_by_igwn_ligolw(path)
    assert set(delivery.triggers["pipeline"]) == {pipeline} - {None}
    singles = {single.event_id: single for single in theirs.get("sngl_inspiral", ())}
    for ours, row in zip(
        delivery.triggers.select_dtypes("number").fillna(0).to_dict("records"),
        theirs.get("coinc_inspiral", ()),
        strict=True,
    ):
        assert ours["gps_time"] == row.end_time + row.end_time_ns / 1e9
        assert (ours["far_hz"], ours["snr"], ours["total_mass"]) == (row.combined_far, row.snr, row.mass)
        # One file leaves the chirp mass at zero, and gives the template: 2.6161611 and 1.070668.
        assert ours["chirp_mass"] == (row.mchirp or pytest.approx(1.42902, abs=1e-4))
        links = [link for link in theirs["coinc_event_map"] if link.coinc_event_id == row.coinc_event_id]
        assert len(links) == sum(ours[f"snr_{detector}"] > 0 for detector in ("h1", "l1", "v1"))
        for single in (singles[link.event_id] for link in links):
            for quantity in ("snr", "chisq", "mass1", "mass2", "spin1z", "spin2z"):
                assert ours[f"{quantity}_{single.ifo.lower()}"] == (getattr(single, quantity) or 0)
    if "sim_inspiral" in theirs:
        assert delivery.injections[["gps_time", "mass1", "mass2", "distance_mpc"]].to_numpy().tolist() == [
            [row.geocent_end_time + row.geocent_end_time_ns / 1e9, row.mass1, row.mass2, row.distance]
            for row in theirs["sim_inspiral"]
        ]


def test_time_slides_are_left_out_and_the_dtd_is_not_opened(triggers, save):
    tables = {
        "process": [{"program": "gstlal_inspiral_postcohspiir_online", "process_id": 0}],
        "coinc_inspiral": [coincidence(), coincidence(coinc_event_id=1, snr=20.0)],
        "coinc_event": [{"coinc_event_id": n, "time_slide_id": n} for n in range(2)],
        "time_slide": [{"time_slide_id": n, "offset": 5 * n} for n in range(2)],
    }
    dtd = save("<not a DTD", "broken.dtd")
    frame = triggers(xml_document(*(xml_table(*table) for table in tables.items()), doctype=dtd.as_uri()))
    assert frame[["pipeline", "snr"]].to_numpy().tolist() == [["spiir", 9]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (coinc_xml(program="unknown"), "does not say which pipeline"),
        (coinc_xml(snr="loud"), "row 1 of coinc_inspiral: snr is 'loud'"),
        (coinc_xml(combined_far=None), "row 1: the FAR is empty"),
        (coinc_xml().replace(b"combined_far", b"ifar"), "lacks combined_far. Its columns are coinc_event_id"),
        (coinc_xml().replace(b'"H1,L1",', b""), "do not fill rows"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><LIGO_LW>&b;</LIGO_LW>', "entities"),
        (xml_document(xml_table("process", [{"program": "x"}])), "Its tables are: process"),
    ],
)
def test_faults_are_named(refusal, content, message):
    assert message in refusal(content)


def test_tables_and_figures_that_are_not_read_are_named(triggers, caplog):
    extra = xml_table("multi_burst", [{"snr": 9}]) + '<Param Name="p_astro:param">0.5</Param><Param Name="f0:param"/>'
    triggers(coinc_xml(extra=extra))
    assert caplog.messages == [
        "t.csv: these tables were not read: 'multi_burst'.",
        "t.csv: these figures were not read: 'p_astro'.",
    ]
