from pathlib import Path

import pytest

from gwcatdb import Catalogue
from gwcatdb.domain.errors import GwcatdbError
from tests.publish.site.support import training_steps
from tests.support import row_counts, trigger

pytestmark = pytest.mark.usefixtures("undrawn")


def versions(curation):
    return {f"{each.version.number} on {each.version.training}" for each in curation.trained}


def test_curating_again_adds_nothing(sky, sky_files):
    before = row_counts(sky)
    for release, file in sky_files.items():
        assert not sky.curate(file, release=release, out="out", site=False, on="mock").ingested.is_new
        assert sky.curate(release=release, out="out", site=False).ingested is None
    assert row_counts(sky) == before


@pytest.mark.sqlite_only
def test_the_mock_last_given_is_remembered_and_other_settings_add_versions(with_mock, table, small_mock):
    assert versions(with_mock.curate(table(trigger()), release="a", out="out", site=False, on="mock")) == {
        "1 on mock@1"
    }
    assert versions(with_mock.curate(table(trigger(9)), release="b", out="out", site=False)) == {"1 on mock@1"}
    with_mock.ingest(small_mock.triggers, injections=small_mock.injections, release="mock", far_cut="none")
    assert versions(with_mock.curate(release="a", out="out", site=False)) == {"2 on mock@2"}
    assert versions(with_mock.curate(release="a", out="out", site=False, on="mock@1")) == {"3 on mock@1"}
    reseeded = with_mock.curate(release="b", out="out", site=False, seed=4)
    assert [str(each.version) for each in reseeded.trained] == ["lr@4", "xgboost@4", "mlp@4", "combined@3"]


def test_a_mock_can_be_curated_on_itself(small_mock):
    curation = Catalogue().curate(
        small_mock.triggers, injections=small_mock.injections, release="m", out="out", site=False, on="m"
    )
    assert versions(curation) == {"1 on m@1"}


def test_a_release_that_no_classifiers_pipeline_saw_has_combined_figures_alone(with_mock, table):
    file = table(trigger(0, "spiir", p_astro=0.9))
    report = with_mock.curate(file, release="a", out="out", site=False, on="mock", searched="gstlal").report
    assert "0 of 1 candidate scored" in report.summary
    assert report.catalogue["candidate"].tolist() == ["GW200101_000000"]
    assert report.catalogue["combined_far_per_year"].tolist() == (2 * report.catalogue["best_far_per_year"]).tolist()


@pytest.mark.parametrize(
    ("pipeline", "options"),
    [
        ("spiir", {"pipelines": "gstlal"}),
        ("gstlal", {"on": "absent"}),
        ("gstlal", {"out": "table1.csv"}),
        ("gstlal", {"features": "all"}),
    ],
)
def test_a_refusal_leaves_no_database_behind(table, pipeline, options):
    with pytest.raises(GwcatdbError):
        Catalogue().curate(table(trigger(0, pipeline)), **{"release": "a", "out": "out", **options})
    assert [path.name for path in Path().iterdir()] == ["table1.csv"]


def test_the_two_recipes_stand_side_by_side(table):
    catalogue = Catalogue()
    catalogue.curate(table(trigger()), release="a", out="stable")
    summary = catalogue.curate(release="a", out="paper", recipe="paper").report.summary
    assert "lr-paper@1, xgboost-paper@1 and mlp-paper@1" in summary
    current = catalogue.sql("select model, version from current_scores").to_numpy().tolist()
    classifiers = [[name + end, 1] for name in ("lr", "mlp", "xgboost") for end in ("", "-paper")]
    assert sorted(current) == [["combined", 1], *classifiers]
    steps = training_steps(Path("paper/models/lr-paper-v1.html"))
    [[n_read]] = catalogue.sql(
        "select count(distinct event) from event_triggers where release = 'simulated-mdc' and pipeline = 'gstlal'"
    ).to_numpy()
    assert steps["Read"][0] == n_read == sum(steps[step][0] for step in ("Trained on", "Calibrated on", "Tested on"))
    assert "preset mdc, seed 0, edition 2" in Path("paper/revisions/simulated-mdc-r1.html").read_text()
