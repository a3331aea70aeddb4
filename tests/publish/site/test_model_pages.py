"""What a model's page and its mock's say of the training."""

import dataclasses

from gwcatdb.db.registry import read_registry
from gwcatdb.domain.records import Source
from gwcatdb.output.palette import TOWARD_SIGNAL
from gwcatdb.publish.site.simulation_facts import simulation_facts
from tests.publish.site.support import text, training_steps


def test_each_step_counts_the_mocks_own_rows(report, followed):
    mock = read_registry(followed.database).revision("mock")

    def count(pipelines, far_cut_hz=1):
        [[n_candidates, n_signals]] = followed.sql(
            "select count(*), sum(label) from candidates where id in (select candidate_id from triggers where "
            f"pipeline in ({pipelines}) and far_hz <= {far_cut_hz}) and revision_id = {mock.id}"
        ).to_numpy()
        return n_candidates, n_signals, n_candidates - n_signals

    folder, three = report.page.parent, "'gstlal', 'mbta', 'pycbc'"
    steps = training_steps(folder / "models/lr-v2.html")
    read, within_cut = count(three), count(three, 1 / 86400)
    assert (steps["Available"], steps["Read"], steps["Tested on"]) == (count(f"{three}, 'cwb'"), read, within_cut)
    assert steps["Calibrated on"][1:] == (read[1], within_cut[2])
    assert steps["Trained on"][1:] == (round(0.8 * read[1]),) * 2
    assert training_steps(folder / "models/combined-v2.html")["Read"] == within_cut
    assert "<dt>floor</dt><dd>What is given back" in (folder / "models/combined-v2.html").read_text()
    assert f"--toward-signal: {TOWARD_SIGNAL}" in (folder / "assets/site.css").read_text()


def test_only_todays_edition_is_given_todays_population(report, followed):
    page = text(report.page.parent / "revisions/mock-r1.html")
    assert "preset, seed and population were not stored" in page and "triggers.csv" not in page

    mock = read_registry(followed.database).revision("mock")

    def facts(origin, file_format="simulation"):
        return simulation_facts(dataclasses.replace(mock, sources=(Source(origin, None, "triggers", file_format),)))

    today, earlier = "simulator, preset sky, seed 0, edition 2", "simulator, preset sky, seed 0"
    assert "93% pairs of black holes" in facts(today)["Population"]
    assert earlier in facts(earlier)["Made by"] and "%" not in facts(earlier)["Population"]
    assert "Population" not in facts(today, "trigger table")
    assert simulation_facts(dataclasses.replace(mock, is_simulated=False)) == {}
