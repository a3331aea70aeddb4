import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gwcatdb import Catalogue
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.followup.files import file_stem
from gwcatdb.followup.plan import FULL, QUICK, Plan, Target, Template
from tests.sky import FLAGGED, UP
from tests.support import T0, column, scored, trigger


def settings(path):
    return dict(line.split(" = ", 1) for line in Path(path).read_text().splitlines() if " = " in line)


@pytest.mark.parametrize(
    ("out", "options", "scheduler", "job"),
    [
        ("pe", [], [], "dag_GW150914.submit"),
        (
            "my runs",
            ["--detectors", "l1", "--chirp-mass", "1.2"],
            ["--scheduler", "slurm"],
            "slurm_GW150914_master.sh",
        ),
    ],
    ids=["condor", "slurm"],
)
def test_bilby_pipe_accepts_the_files_and_builds_its_jobs(load, local, cli, monkeypatch, out, options, scheduler, job):
    assert cli("followup", "prepare", "GW150914", "--out", out, *options).status == 0
    # bilby_pipe imports gwpy only as it builds the jobs, and gwpy would then restyle every later figure.
    load("gwpy")
    pipe = load("bilby_pipe.main")
    monkeypatch.chdir(out)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    monkeypatch.setattr(sys, "argv", ["bilby_pipe", "GW150914.ini", *scheduler])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        pipe.main()
        arguments, unknown = pipe.parse_args(["GW150914.ini"], pipe.create_main_parser())
        inputs = pipe.MainInput(arguments, unknown, perform_checks=False)
        priors = inputs.priors
    assert "analysis" in Path("GW150914/submit", job).read_text()
    assert unknown == []
    assert (arguments.waveform_approximant, arguments.sampler) == ("IMRPhenomXPHM", "dynesty")
    assert len(priors) == 15
    assert priors["chirp_mass"].minimum < (1.2 if options else 30.9) < priors["chirp_mass"].maximum
    assert priors["geocent_time"].minimum < 1126259462.41 < priors["geocent_time"].maximum


def test_another_release_neither_drops_a_detector_nor_lends_a_distant_template(catalogue, table, caplog):
    catalogue.ingest(table(trigger(0, observing="H1L1V1"), trigger(50)), release="ours")
    theirs = [trigger(0.05, "ias", chirp_mass=9.0, snr_h1=6.0), trigger(50.4, "ias", chirp_mass=3.0, snr_h1=6.0)]
    catalogue.ingest(table(*(each | {"ifos": "H1,L1"} for each in theirs)), release="theirs")
    catalogue.ingest(table(trigger(0, observing="H1L1V1"), trigger(50, snr=11.0)), release="ours")
    [row] = catalogue.followup_prepare("GW200101_000000", out="pe").to_dict("records")
    assert (row["detectors"], row["gps_time"]) == ("H1,L1,V1", T0)
    assert "no template in ours@2, so that of ias in another release is used" in caplog.text
    with pytest.raises(InputError, match="--chirp-mass"):
        catalogue.followup_prepare("GW200101_000050", out="pe")


@pytest.mark.sqlite_only
def test_the_triggers_give_the_detectors_the_time_and_the_masses(catalogue, table):
    catalogue.ingest(
        table(
            trigger(0.10, "cwb", far_hz=1e-9, chirp_mass=80.0),
            trigger(0.02, "gstlal", far_hz=1e-8, chirp_mass=1.40, snr_l1=7.0, snr_v1=4.0),
            trigger(0.03, "pycbc", chirp_mass=1.45, snr_l1=7.0),
        ),
        release="R",
    )
    [row] = catalogue.followup_prepare("GW200101_000000", out="pe").to_dict("records")
    assert (row["detectors"], row["gps_time"], row["duration_s"]) == ("L1,V1", T0 + 0.02, 256)
    assert 1.35 < row["chirp_mass_min"] < 1.40 and 1.45 < row["chirp_mass_max"] < 1.5
    written = settings(row["configuration"])
    assert (written["channel-dict"], written["deltaT"]) == ("{L1:GWOSC, V1:GWOSC}", "0.56")


def test_a_missing_chirp_mass_is_asked_for_and_overrides_no_other(local):
    both = ["GW200101_000000", "GW200101_000100"]
    with pytest.raises(InputError, match=r"No trigger of GW200101_000100 has a chirp mass.*--chirp-mass"):
        local.followup_prepare(both, out="pe")
    assert not Path("pe").exists()
    assert local.followup_prepare(both, out="pe", chirp_mass=50)["chirp_mass_max"].tolist() == [60, 100]
    each = dict(zip(both, (40, 70), strict=True))
    assert local.followup_prepare(both, out="pe", chirp_mass=each)["chirp_mass_max"].tolist() == [80, 140]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name the events"),
        (["--up-ranked", "R"], "has no scores"),
        (["GW150914", "--chirp-mass", "heavy"], "is neither"),
        (["GW150914", "--chirp-mass", "nan"], "in solar masses"),
        (["GW150914", "--chirp-mass", "GW200101_000000=3"], "not among the events"),
        (["GW150914", "--detectors", "H1,X9"], "X9"),
    ],
)
def test_mistakes(local, cli, arguments, message):
    result = cli("followup", "prepare", *arguments, "--out", "pe")
    assert (result.status, message in result.err, Path("pe").exists()) == (1, True, False)


def test_a_mock_has_no_open_data(table):
    catalogue = Catalogue()
    catalogue.ingest(table(trigger(0, label=1, chirp_mass=9.0), trigger(9, label=0, chirp_mass=9.0)), release="mock")
    with pytest.raises(RefusedError, match="is in a mock"):
        catalogue.followup_prepare("200101_000000_mock", out="pe")


@pytest.mark.sqlite_only
def test_the_up_ranked_candidates_of_a_release(sky):
    query = """SELECT DISTINCT event FROM current_scores WHERE "release" = 'winter' AND verdict = 'up'"""
    query += " AND outlier_reason IS NULL"
    expected = sorted(column(sky, query))
    assert UP in expected and FLAGGED not in expected
    with pytest.raises(InputError, match="--chirp-mass"):
        sky.followup_prepare(up_ranked="winter", out="pe")
    assert sky.followup_prepare(up_ranked="winter", out="pe", chirp_mass=20)["event"].tolist() == expected
    assert len(list(Path("pe").glob("GW*"))) == 2 * len(expected)
    waiting = sky.followup_list(up_ranked="winter", models="lr")
    assert waiting["event"].tolist() == sorted(column(sky, f"{query} AND model = 'lr'"))
    assert set(waiting["kind"]) == {"none"}


@pytest.mark.parametrize("effort", [FULL, QUICK], ids=["full", "quick"])
@pytest.mark.parametrize("ratio", [0.05, 1])
def test_the_segment_holds_the_longest_signal_of_the_prior(load, ratio, effort):
    waveforms, bilby, kilograms = load("lalsimulation"), load("bilby"), load("lal").MSUN_SI
    for chirp_mass in np.geomspace(0.8, 100, 400):
        plan = Plan(Target("GW", T0, 0.2, ("H1",), (Template.of_equal_masses(chirp_mass),)), effort)
        masses = plan.chirp_mass_range[0] * (1 + ratio) ** 0.2 / ratio**0.6 * np.array([1, ratio])
        signal_s = waveforms.SimIMRPhenomXASDuration(*masses * kilograms, 0.9, 0.9, effort.minimum_frequency_hz)
        assert plan.start_gps + effort.taper_s < T0 - signal_s
        # The check that bilby_pipe makes.
        assert bilby.gw.utils.calculate_time_to_merger(effort.minimum_frequency_hz, *masses) < plan.duration_s


@given(st.lists(st.text(min_size=1), min_size=2, max_size=2, unique=True))
def test_a_name_stays_one_plain_and_distinct_file_name(names):
    stems = [file_stem(name) for name in names]
    assert stems[0] != stems[1]
    assert all(stem.replace("-", "_").isidentifier() or stem[0].isdigit() for stem in stems)
    assert not any(character in stem for stem in stems for character in "/. ")


@pytest.mark.sqlite_only
def test_flagged_candidates_are_left_out_as_in_a_report(with_mock, table, caplog, undrawn):
    file = table(trigger(0, snr=300.0, p_astro=0.001, far_hz=1e-15), trigger(10, snr=14.0, p_astro=0.001, far_hz=1e-15))
    scored(with_mock, file, "a")
    report = with_mock.report("a", out="out", site=False, tables="flagged")
    assert report.flagged["candidate"].tolist() == ["GW200101_000000"]
    prepared = with_mock.followup_prepare(up_ranked="a", out="pe", chirp_mass=20)
    assert prepared["event"].tolist() == report.up_ranked["candidate"].tolist() == ["GW200101_000010"]
    assert "left out: GW200101_000000" in caplog.text


def test_preparing_again_keeps_an_edited_prior(local):
    local.followup_prepare("GW200101_000000", out="pe", chirp_mass=20)
    Path("pe/GW200101_000000.prior").write_text("with tides")
    local.followup_prepare("GW200101_000000", out="pe", chirp_mass=20)
    assert [path.read_text() for path in Path("pe").glob("*.edited-*.prior")] == ["with tides"]
