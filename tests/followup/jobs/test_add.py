import hashlib
import json
import subprocess
import sys

import numpy as np
import pytest

from gwcatdb.db.followups import load_followups
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.followups import ParameterSummary, shown_posterior
from gwcatdb.followup.posterior_table import interval_texts, posterior_table, violin_figure
from gwcatdb.output.table_files import latex_table
from tests.followup.support import binary, without, write_bilby, write_pycbc
from tests.support import T0, row_counts

EVENT, OTHER = "GW200101_000000", "GW200101_000100"


def test_posteriors_add_to_a_history_and_a_preview_never_hides_a_full_result(catalogue, events, tmp_path):
    catalogue.ingest(events, release="R", searched="gstlal,cwb")
    preview = write_bilby(tmp_path / "preview.json", binary(seed=1), gwcatdb={"is_preview": True})
    first, second = (write_bilby(tmp_path / f"{seed}.json", binary(seed=seed)) for seed in (2, 3))
    added = [catalogue.followup_add(EVENT, file) for file in (preview, first, second, second, preview)]
    assert [each.is_new for each in added] == [True, True, True, False, True]

    listing = catalogue.followup_list()
    assert listing["kind"].tolist() == ["preview", "posterior", "posterior", "preview"]
    assert listing.loc[listing["is_shown"], "sha256"].tolist() == [hashlib.sha256(second.read_bytes()).hexdigest()]
    assert np.array_equal(catalogue.followup_samples(EVENT)["chirp_mass"], binary(seed=3)["chirp_mass"])
    stored = catalogue.sql("SELECT median FROM posterior_summaries WHERE parameter = 'chirp_mass' AND posterior_id = 3")
    assert stored["median"].tolist() == [pytest.approx(np.median(binary(seed=3)["chirp_mass"]), rel=1e-15)]

    then = added[0].posterior
    with catalogue.database.reading() as connection:
        history = load_followups(connection, load_registry(connection, then.change.id), [then.event_id, 999])
    assert history == {then.event_id: [then]}
    assert shown_posterior(history[then.event_id]) == then

    before = row_counts(catalogue)
    with pytest.raises(RefusedError, match=f"It matches {EVENT}"):
        catalogue.followup_add("GW150914", first)
    assert row_counts(catalogue) == before


@pytest.mark.parametrize(
    ("name", "columns", "message"),
    [
        ("a.json", binary(gps_time=T0 + 60), "It matches GW200101_000100"),
        ("a.json", binary(gps_time=T0 + 1.5), "matches no event"),
        ("a.json", without(binary(), "geocent_time") | {"L1_time": [T0 + 60] * 400}, "It matches GW200101_000100"),
        ("GW150914_result.json", without(binary(), "geocent_time"), "It matches GW150914"),
    ],
)
def test_another_events_posterior_is_refused(local, cli, tmp_path, name, columns, message):
    result = cli("followup", "add", EVENT, write_bilby(tmp_path / name, columns))
    assert result.status == 1
    assert message in result.err
    assert local.followup_list().empty


def test_the_real_posterior(local, cli, real_posterior):
    result = cli("followup", "add", "GW150914_095045", real_posterior)
    assert "Source-frame chirp mass: 28.09" in result.out
    assert "theta_jn" in result.err
    shown = local.followup_show("GW150914").set_index("parameter")
    assert shown.at["luminosity_distance", "median"] == pytest.approx(473.585, abs=1e-3)


def test_add_needs_no_extra_and_the_others_say_how_to_install_it(local, tmp_path):
    posterior = write_pycbc(tmp_path / "a.hdf", {"mass1": np.linspace(30, 40, 400), "mass2": np.linspace(20, 25, 400)})
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["bilby", "bilby_pipe", "gwpy", "lal", "lalsimulation"]))
from gwcatdb.cli.main import main
for arguments in (
    ["add", "GW150914", {str(posterior)!r}],
    ["prepare", "GW150914", "--out", "pe"],
    ["run", "GW150914", "--strain", "x"],
    ["spectrogram", "GW150914", "--strain", "x"],
):
    try:
        main(["followup", *arguments])
    except SystemExit as stop:
        print("status", stop.code or 0)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert [line[-1] for line in result.stdout.splitlines() if line.startswith("status")] == ["0", "0", "1", "1"]
    assert result.stderr.count("pip install '.[followup]'") == 2


@pytest.fixture
def even_posterior(tmp_path):
    """Samples in even steps, so that the median is where they meet, and the interval 90% of the way to each end."""
    steps = np.linspace(-1, 1, 401)
    columns = without(binary(401, T0 + 60), "theta_jn") | {"redshift": np.full(401, 0.25)}
    columns["chirp_mass"] = 1.25 * (21 + np.where(steps > 0, 2, 1) * steps)
    columns["luminosity_distance"] = 1300 + np.where(steps > 0, 100, 200) * steps
    likelihood = {"waveform_arguments": {"waveform_approximant": "IMRPhenomXPHM"}}
    return write_bilby(tmp_path / "even.json", columns, likelihood=likelihood)


def test_the_commands(local, cli, even_posterior):
    result = cli("followup", "add", OTHER, even_posterior)
    assert "Source-frame chirp mass: 21 solar masses, 90% from 20.1 to 22.8." in result.out
    assert "theta_jn" in result.err
    shown = json.loads(cli("followup", "show", OTHER, "--format", "json").out)
    assert (shown[0]["parameter"], shown[0]["median"]) == ("chirp_mass_source", pytest.approx(21))
    listing = json.loads(cli("followup", "list", OTHER, EVENT, "--format", "json").out)
    assert {row["event"]: row["kind"] for row in listing} == {OTHER: "posterior", EVENT: "none"}
    assert "has no posterior" in cli("followup", "show", EVENT).err


def test_the_table_and_the_violins(local, even_posterior, tmp_path):
    preview = write_bilby(tmp_path / "a.json", binary(), gwcatdb={"is_preview": True})
    posteriors = [local.followup_add(*each).posterior for each in ((OTHER, even_posterior), (EVENT, preview))]
    table = posterior_table(posteriors)
    rows = [line.partition(r" \\")[0].split(" & ") for line in latex_table(table).splitlines() if line.startswith("GW")]
    assert rows[0][1] == "$21.00^{+1.80}_{-0.90}$"
    assert rows[0][7:] == ["--", "$1.30^{+0.09}_{-0.18}$"]
    assert rows[1][0] == r"GW200101\_000000 (preview)"
    assert all(word in latex_table(table) for word in ("Planck15", "IMRPhenomXPHM", "not fit to", "source-frame"))
    record = table.rows().records()[0]
    distance = [record[f"luminosity_distance{suffix}"] for suffix in ("", "_upper", "_lower")]
    assert distance == pytest.approx([1300, 90, -180], abs=1e-3)
    assert record["theta_jn"] is None

    panels = violin_figure(posteriors).axes
    assert [label.get_text() for label in panels[0].get_yticklabels()] == [OTHER, f"{EVENT} (preview)"]
    assert [len(panel.lines) for panel in panels] == [2, 2, 2, 2, 2, 2, 1, 2]
    assert panels[7].lines[0].get_xdata() == pytest.approx([1.3])
    assert violin_figure(posteriors[1:]).get_suptitle() == f"{EVENT} (preview)"


def test_a_narrow_interval_gets_the_digits_that_it_needs():
    assert interval_texts("chirp_mass_source", ParameterSummary(1.1862, 1.1851, 1.1870, None)) == (
        "1.1862",
        "0.0008",
        "0.0011",
    )
    assert interval_texts("chi_eff", ParameterSummary(-0.001, -0.2, 0.2, None)) == ("0.00", "0.20", "0.20")


def test_a_parameter_that_was_held_fixed_is_not_called_lacking(local, tmp_path, caplog):
    fixed = dict.fromkeys(("a_1", "a_2", "chi_p"), [0.0] * 400) | {"luminosity_distance": [400.0] * 400}
    path = write_bilby(tmp_path / "a.json", binary() | fixed, likelihood={"distance_marginalization": True})
    local.followup_add(T0, path)
    assert "held chi_p and luminosity_distance at one value" in caplog.text
    assert "neither holds nor implies chirp_mass_source, mass_1_source and mass_2_source." in caplog.text
