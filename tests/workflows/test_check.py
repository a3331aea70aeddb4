import pytest

from gwcatdb.models.score_faults import FaultsError
from tests.databases import tamper

LAST_CANDIDATE = "(SELECT max(id) FROM candidates)"
TWICE_FOUND = "(SELECT max(candidate_id) FROM triggers WHERE NOT is_loudest)"

#: Damage, and the words that report it. Those of one group are done together, and do not hide each other.
GROUPS = [
    [
        ("UPDATE scores SET confidence = confidence * 0.999999", "GW200101_000000 in sky@2 under lr@1: confidence is"),
        (f"DELETE FROM scores WHERE candidate_id = {LAST_CANDIDATE}", "under lr@1 has no score for GW200101_001820"),
        ("UPDATE score_runs SET n_scored = 99 WHERE id = 1", "has 12 scores, and should have 99"),
        ("UPDATE score_runs SET fits = NOT fits WHERE id = 1", "sky@1 under lr@1 is marked as not fitting"),
        ("UPDATE triggers SET snr = snr + 1e-9 WHERE id = 1", "mock@1 does not match its checksum"),
        ("DELETE FROM covered_pairs WHERE quantity = 'p_astro' AND revision_id = 2", "sky@1 does not match its"),
        ("DELETE FROM reviews", "is in the log, but nothing that it stored is"),
        (f"UPDATE candidates SET gps_time = 1e9 WHERE id = {LAST_CANDIDATE}", "that of none of their triggers: 1"),
        ("UPDATE freeze_files SET content = substr(content, 2)", "the freeze paper does not match"),
        ("DROP VIEW current_scores", "The view current_scores is missing"),
    ],
    [
        ("UPDATE injections SET gps_time = gps_time + 1 WHERE id = 1", "mock@1 does not match its checksum"),
        (f"DELETE FROM triggers WHERE candidate_id = {LAST_CANDIDATE}", "sky@2 has 14 triggers, and should have 15"),
        (
            f"UPDATE triggers SET is_loudest = NOT is_loudest WHERE candidate_id = {TWICE_FOUND}",
            "wrongly marked for GW200101_000320",
        ),
        (f"UPDATE candidates SET event_id = 1 WHERE id = {LAST_CANDIDATE}", "on another timeline"),
        (f"UPDATE scores SET candidate_id = 1 WHERE candidate_id = {LAST_CANDIDATE}", "not in their run's revision"),
        ("DELETE FROM model_parts WHERE name = 'envelope.npz' AND model_version_id = 2", "knn@1 cannot be used"),
        ("DELETE FROM model_parts WHERE name = 'calibration-003.npz'", "lr@1 has lost a member"),
    ],
    [
        ("UPDATE revisions SET number = 3 WHERE number = 2", "sky@3 stands where sky@2 should"),
        ("UPDATE model_versions SET number = 2 WHERE name = 'lr'", "lr@2 stands where lr@1 should"),
        ("UPDATE changes SET made_at = '2001-01-01 00:00:00.000000' WHERE id = 2", "dated before change 1"),
    ],
    [(f"DELETE FROM candidates WHERE id = {LAST_CANDIDATE}", "the candidate_id of 1 row is not in candidates")],
    [("ALTER TABLE freezes DROP COLUMN caveat", "The column freezes.caveat is missing")],
]


def test_a_sound_database_passes(pristine):
    result = pristine.check(sample=5)
    assert (result.n_revisions, result.n_versions, result.n_runs, result.n_freezes) == (3, 2, 3, 1)
    assert (result.n_scored_again, result.n_scores) == (15, 36)


def faults_after(catalogue, statements):
    tamper(catalogue, *statements)
    with pytest.raises(FaultsError) as failure:
        catalogue.check()
    return "\n".join(failure.value.faults)


@pytest.mark.parametrize("kinds", GROUPS, ids=lambda kinds: kinds[0][1])
def test_damage_is_found(filled, kinds):
    faults = faults_after(filled, [statement for statement, _ in kinds])
    assert [expected for _, expected in kinds if expected not in faults] == []


def test_lost_rows_of_any_job_are_found(complete, catalogue):
    complete.copy(str(catalogue.database))
    catalogue.check(sample=1)
    tables = ("training_choices", "supersessions", "spectrograms", "posterior_samples", "study_metrics")
    faults = faults_after(catalogue, [f"DELETE FROM {name}" for name in tables])
    for words in ("(curate ", "(supersede ", "(followup ", "no row in posterior_samples", "no row in study_metrics"):
        assert words in faults


def test_a_lost_guard_is_found(filled, backend, cli):
    with filled.database.locked() as connection:
        connection.exec_driver_sql(
            "DROP TRIGGER scores_refuse_delete"
            if backend == "sqlite"
            else "ALTER TABLE scores DISABLE TRIGGER scores_refuse_change"
        )
    result = cli("--db", filled.database, "check")
    assert result.status == 1
    assert "The table scores has lost its guard" in result.err


def test_damaged_pages_are_found(original, tmp_path, cli):
    data = bytearray(original.database.location.path.read_bytes())
    page = original.sql("select rootpage from sqlite_master where name = 'triggers'")
    start = (page.iloc[0, 0] - 1) * 4096
    data[start : start + 4096] = bytes(4096)
    (tmp_path / "damaged.sqlite").write_bytes(data)
    result = cli("--db", "damaged.sqlite", "check")
    assert (result.status, "backup" in result.err) == (1, True)
