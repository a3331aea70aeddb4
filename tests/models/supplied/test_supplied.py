"""A classifier that runs elsewhere. Ours is a sum over the triggers within the cut, so its scores can be worked out."""

import hashlib
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gwcatdb
from gwcatdb.domain.errors import GwcatdbError, RefusedError
from tests.databases import tamper
from tests.publish.site.support import training_steps
from tests.sky import sky_rows
from tests.support import T0, members_of, row_counts, trigger, with_new_checksums, write_table, zipped

CUT_HZ = 1 / 86400
PIPELINES = ["gstlal", "mbta", "pycbc"]
UP, UNREAD, GLITCH = "GW200101_000000", "GW200101_010000", "GW200101_020000"
#: Only a search that the model does not read saw the first. The second's FAR is no evidence, and the third is loud.
AWKWARD = [
    trigger(3600.5, "pycbc_bbh", chirp_mass=9.0, p_astro=0.1),
    trigger(3700.5, far_hz=">1e-6", chirp_mass=9.0, p_astro=0.1),
    trigger(7200.5, snr=900.0, chirp_mass=9.0, p_astro=0.1),
]


def log_odds(catalogue, revision, cut_hz=CUT_HZ):
    """A row for every candidate, as `export` has."""
    release, _, number = revision.partition("@")
    triggers = catalogue.sql(
        "select e.name as event, c.gps_time, c.label, t.pipeline, t.far_hz, t.far_bound from triggers t "
        "join candidates c on c.id = t.candidate_id join events e on e.id = c.event_id "
        "join revisions v on v.id = c.revision_id join releases r on r.id = v.release_id "
        f"where t.is_loudest and r.name = '{release}' and v.number = {number or 1}"
    )
    is_read = triggers["pipeline"].isin(PIPELINES)
    counts = is_read & (triggers["far_hz"] <= cut_hz) & (triggers["far_bound"] != ">")
    triggers = triggers.assign(log_odds=-np.log10(triggers["far_hz"]).where(counts, 0), is_read=is_read, counts=counts)
    how = {"gps_time": "first", "label": "first", "log_odds": "sum", "is_read": "any", "counts": "any"}
    rows = triggers.groupby("event", as_index=False).agg(how).sort_values("gps_time", ignore_index=True)
    return rows.assign(log_odds=rows["log_odds"] - 8)


def scores_of(catalogue, release="sky"):
    query = f"select * from score_history where model = 'mine' and release = '{release}'"
    return catalogue.sql(query).set_index("event")


@pytest.fixture(scope="module")
def calibrated(mock_template, clone, tmp_path_factory):
    """With `sky`, which `mine` has not scored. Tests only read it."""
    catalogue, folder = clone(mock_template), tmp_path_factory.mktemp("supplied")
    catalogue.ingest(write_table(folder / "sky.csv", [*sky_rows(), *AWKWARD]), release="sky", far_cut="1/day")
    log_odds(catalogue, "mock")[::2].to_csv(folder / "private-held-out.csv", index=False)
    catalogue.train("mine", on="mock", for_release="sky", scores=folder / "private-held-out.csv")
    return catalogue


@pytest.fixture(scope="module")
def held_out(calibrated):
    return log_odds(calibrated, "mock")[::2]


@pytest.fixture(scope="module")
def of_sky(calibrated):
    return log_odds(calibrated, "sky")


@pytest.fixture
def scored(calibrated, of_sky, clone):
    catalogue = clone(calibrated)
    of_sky.to_csv("sky-log-odds.csv", index=False)
    catalogue.score("sky", models="mine", scores="sky-log-odds.csv")
    return catalogue


def test_confidence_is_the_rank_among_held_out_signals_with_the_lost_ones_last(scored, held_out, of_sky):
    signals = held_out[(held_out["label"] == 1) & held_out["is_read"]]
    ranks = np.where(signals["counts"], signals["log_odds"], -np.inf)
    expected = {
        row.event: (1 + (ranks <= (row.log_odds if row.counts else -np.inf)).sum()) / (1 + len(ranks))
        for row in of_sky[of_sky["is_read"]].itertuples()
    }
    found = scores_of(scored)
    assert found["confidence"].to_dict() == pytest.approx(expected)
    assert UNREAD not in found.index
    assert found["confidence"].min() == pytest.approx(scored.models()["lowest_confidence"][0])
    assert found["confidence"].min() > 0.1
    assert found["outlier_reason"][GLITCH] == "GstLAL SNR 900 at this FAR"
    assert found["verdict"][UP] == "up"
    stored = scored.sql("select scores_file, scores_sha256 from score_runs").iloc[0].tolist()
    assert stored == ["sky-log-odds.csv", hashlib.sha256(Path("sky-log-odds.csv").read_bytes()).hexdigest()]


def test_the_same_log_odds_add_nothing_and_others_need_a_new_version(scored, held_out, of_sky):
    scored.rename(UP, "Ours")
    before = row_counts(scored)
    for same in (of_sky[["gps_time", "log_odds"]][::-1], of_sky[of_sky["is_read"]].drop(columns="gps_time")):
        assert scored.score("sky", models="mine", scores=same)["status"].tolist() == ["already stored"]
    other = of_sky.assign(log_odds=of_sky["log_odds"] + 0.5)
    with pytest.raises(RefusedError, match="has already scored sky@1, with other log-odds"):
        scored.score("sky", models="mine", scores=other)
    assert row_counts(scored) == before

    shifted = held_out.assign(log_odds=held_out["log_odds"] + 1)
    trained = [scored.train("mine", on="mock", for_release="sky", scores=shifted) for _ in range(2)]
    assert [(str(each.version), each.is_new) for each in trained] == [("mine@2", True), ("mine@2", False)]
    assert "calibrated on mock@1 rest on simulated" in trained[0].caveat
    assert scored.score("sky", models="mine", scores=other)["version"].tolist() == [2]
    moved = scored.diff("mine@1", "mine@2").to_frame()
    assert set(moved["cause"]) == {"new version: supplied log-odds"}
    assert (moved["from_model"] == moved["confidence_change"]).all()


@pytest.mark.sqlite_only
def test_log_odds_that_are_stale_or_out_of_order(scored, held_out, table, sky_files):
    scored.ingest(table(*sky_rows(louder_by=1), *AWKWARD), release="sky")
    with pytest.raises(GwcatdbError, match=f"the very table that scored sky@1.* other triggers for {UP}"):
        scored.score("sky", models="mine", scores="sky-log-odds.csv")

    scored.ingest(pd.read_csv(sky_files["winter"]).assign(chirp_mass=9.0), release="winter")
    rows = log_odds(scored, "winter")
    values = rows["log_odds"]
    for message, wrong in {
        "The sign is wrong": -values,
        "logarithms of probabilities": -np.logaddexp(0, -values),
        "seem to be percentages": 100 / (1 + np.exp(-values)),
        "seem to be .*odds\\.": np.exp(values.clip(upper=13)),
        "lie outside those that mine@1 is calibrated on": values - 50 + 100 * (values > 0),
    }.items():
        with pytest.raises(GwcatdbError, match=message):
            scored.score("winter", models="mine", scores=rows.assign(log_odds=wrong))
    assert scored.score("winter", models="mine", scores=rows)["status"].tolist() == ["added"]
    with pytest.raises(GwcatdbError, match="one of the default models"):
        scored.train("combined", on="mock", for_release="sky", scores=held_out)


@pytest.mark.sqlite_only
def test_slips_in_a_calibration_table(calibrated, held_out):
    values = held_out["log_odds"]
    for message, table in {
        "is in row 1 too": pd.concat([held_out, held_out[:1]]),
        "not the name of one candidate of mock@1": held_out.replace({"event": {held_out["event"][0]: UP}}),
        "has no log_odds": held_out.assign(log_odds=values.mask(values.index == 0)),
        "must be finite": held_out.assign(log_odds=values.mask(values.index == 0, -np.inf)),
        "within 1,000,000 of zero": held_out.assign(log_odds=values.mask(values.index == 0, 1e308)),
        "too small to calibrate": held_out[:30],
        "seems to include those that the classifier was trained on": log_odds(calibrated, "mock"),
        "keep the rows of those that the cut empties": held_out[held_out["counts"]],
        "seem to be probabilities": held_out.assign(log_odds=1 / (1 + np.exp(-values))),
        "seem to be percentages": held_out.assign(log_odds=100 / (1 + np.exp(-values))),
        "seem to be .*odds\\.": held_out.assign(log_odds=np.exp((2 * values).clip(upper=13))),
        "seem to be logarithms of probabilities": held_out.assign(log_odds=-np.logaddexp(0, -values)),
        "check their sign": held_out.assign(log_odds=-values),
        "their log_odds differ.* above 365.25 a year": log_odds(calibrated, "mock", cut_hz=1)[::2],
    }.items():
        with pytest.raises(GwcatdbError, match=message):
            calibrated.train("other", on="mock", for_release="sky", scores=table)
    for message, options in {
        "Give either --classifier": {},
        "or --scores": {"classifier": "lr", "scores": held_out},
        "Leave out --recipe": {"recipe": "paper", "scores": held_out},
    }.items():
        with pytest.raises(GwcatdbError, match=message):
            calibrated.train("other", on="mock", **options)


def test_slips_in_the_table_of_a_release(calibrated, of_sky):
    by_time = of_sky[["gps_time", "log_odds"]]
    for message, table in {
        f"no row for 1 candidate of sky@1: {UP}": of_sky[1:],
        "is in row 1 too": pd.concat([of_sky, by_time[:1]]),
        "no candidate within 1 s": pd.concat([by_time, by_time[:1].assign(gps_time=T0 - 5)]),
        "columns are in step": of_sky.assign(gps_time=np.roll(of_sky["gps_time"], 1)),
        "seem to be probabilities": of_sky.assign(log_odds=1 / (1 + np.exp(-of_sky["log_odds"]))),
    }.items():
        with pytest.raises(GwcatdbError, match=message):
            calibrated.score("sky", models="mine", scores=table)
    with pytest.raises(GwcatdbError, match="Name one RELEASE and one --model"):
        calibrated.score("sky", scores=of_sky)
    for needs_scores in (calibrated.score, lambda: calibrated.report("sky", models="mine", out="report")):
        with pytest.raises(RefusedError, match="gwcatdb score sky@1 --model mine@1 --scores FILE"):
            needs_scores()


def test_a_release_with_a_looser_cut_must_be_cut_too_and_close_times_need_their_digits(calibrated, clone, table):
    catalogue = clone(calibrated)
    weak = [trigger(offset_s, far_hz=far_hz, chirp_mass=9.0) for offset_s, far_hz in ((50, 2e-5), (51.5, 2.2e-5))]
    catalogue.ingest(table(*sky_rows(), *weak), release="loose", far_cut="2/day")
    rows = log_odds(catalogue, "loose")[["gps_time", "log_odds"]]
    with pytest.raises(GwcatdbError, match="their log_odds differ"):
        catalogue.score("loose", models="mine@1", scores=log_odds(catalogue, "loose", cut_hz=1))
    with pytest.raises(GwcatdbError, match="several candidates"):
        catalogue.score("loose", models="mine@1", scores=rows.assign(gps_time=np.floor(rows["gps_time"])))
    assert catalogue.score("loose", models="mine@1", scores=rows)["scored"].tolist() == [len(rows)]


@pytest.mark.sqlite_only
def test_what_needs_the_model_refuses_it_by_name_and_otherwise_passes_over_it(scored, table, caplog):
    scored.train("lr", on="mock", classifier="lr", recipe="paper", for_release="sky")
    assert scored.score()["status"].tolist() == ["already stored", "added"]
    for command in (scored.explain, scored.what_if):
        with pytest.raises(RefusedError, match="needs the model itself, and mine@1 runs outside"):
            command(UP, models="mine")
    assert scored.what_if(UP)["model"].tolist() == ["lr"]
    assert "not the model: mine@1" in caplog.text
    assert "needs the model itself" in scored.drift("sky", model="mine").sentence
    assert scored.drift("sky").run.version.name == "lr"
    with pytest.raises(GwcatdbError, match="runs lr@1 itself"):
        scored.score("sky", models="lr", scores="sky-log-odds.csv")

    scored.ingest(table(*sky_rows(louder_by=0.3), *AWKWARD), release="sky", far_cut="1/day")
    assert scored.score()["model"].tolist() == ["lr"]
    assert "Skipped for sky@2: mine@1, as needing --scores." in caplog.text
    assert set(scored.diff("sky@1", "sky@2").to_frame()["model_after"]) == {"lr@1"}
    rows = log_odds(scored, "sky@2")
    scored.score("sky", models="mine", scores=rows.assign(log_odds=rows["log_odds"] + 2))
    moved = scored.diff("sky@1", "sky@2", model="mine").to_frame().set_index("event")
    assert moved["confidence_change"].max() > 0
    assert moved[["from_data", "from_model"]].isna().all(axis=None)
    assert "not split between the data and the model" in caplog.text
    assert "SNR changed" in moved["cause"][UP]


def test_verify_and_check_compute_the_confidences_from_the_supplied_log_odds(scored, plain_tables):
    scored.freeze("paper", "sky", models="mine", out="paper.zip")
    for audit in (gwcatdb.verify("paper.zip"), scored.check()):
        assert "Not computed again: the log-odds of mine@1" in str(audit)
    members = members_of("paper.zip")
    assert {name.rpartition("/")[2] for name in members if name.startswith("models/")} == {
        "calibration-000.npz",
        "preparation.npz",
    }
    assert not any(b"private-held-out" in data for data in members.values())
    manifest = json.loads(members["manifest.json"])
    for key, name in (("models", "model_versions"), ("runs", "score_runs")):
        assert manifest[key][0]["scores_sha256"] == scored.sql(f"select scores_sha256 from {name}").iloc[0, 0]

    sheet = pd.read_csv(io.BytesIO(members["scores.csv"]))
    sheet.loc[sheet["event"] == UP, "confidence"] = 0.25
    Path("forged.zip").write_bytes(zipped(with_new_checksums(members | {"scores.csv": sheet.to_csv().encode()})))
    tamper(scored, "update scores set confidence = 0.25")
    for audit in (lambda: gwcatdb.verify("forged.zip"), scored.check):
        with pytest.raises(GwcatdbError, match=f"{UP} in sky@1 under mine@1: confidence is 0.25"):
            audit()


def test_the_mock_itself_is_marked_and_never_frozen(calibrated, held_out, clone, plain_tables):
    catalogue = clone(calibrated)
    catalogue.score("mock", models="mine@1", scores=log_odds(catalogue, "mock"))
    found = scores_of(catalogue, "mock")
    assert (found["was_trained_on"].astype(bool) == ~found.index.isin(held_out["event"])).all()
    assert "which flatters them" in catalogue.report("mock", models="mine@1", out="report", site=False).caveat
    with pytest.raises(RefusedError, match="never holds the triggers of a training mock"):
        catalogue.freeze("paper", "mock", models="mine@1", out="paper.zip")


@pytest.mark.sqlite_only
def test_what_reads_stored_scores_shows_them(scored, undrawn, caplog):
    scored.report("sky", models="mine", out="report")
    assert UP in pd.read_csv("report/up-ranked.csv")["candidate"].tolist()
    assert "computed outside gwcatdb" in Path("report/provenance.tex").read_text()
    assert "not scored" not in Path(f"report/events/{UP}.html").read_text()
    steps = training_steps(Path("report/models/mine-v1.html"))
    assert list(steps) == ["Available", "Read", "Not held out", "Calibrated on", "Tested on"]
    assert steps["Available"][0] > steps["Read"][0] == steps["Not held out"][0] + steps["Calibrated on"][0]
    scored.refresh("sky")
    assert "as needing `score --scores`: mine." in caplog.text
    compared = scored.compare("sky", ["mine", "lr"], out="compared").set_index("candidate")
    assert compared["confidence_mine@1"][UP] == scores_of(scored)["confidence"][UP]
    assert "mine" in scored.history(UP)["model"].tolist()
    assert scored.select("sky", model="mine", livetime_days=1).rows["event"].tolist() == [UP]
    scored.copy("copy.sqlite")
    scored.retract("mine@1", reason="A test")
    assert "mine" not in scored.sql("select model from current_scores")["model"].tolist()
    assert gwcatdb.Catalogue("copy.sqlite").check().supplied == ("mine@1",)
