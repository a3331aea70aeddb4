"""A freeze is someone else's file."""

import io
import json
import pickle
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gwcatdb import Catalogue, GwcatdbError, verify
from gwcatdb.domain import limits
from gwcatdb.models.score_faults import FaultsError
from gwcatdb.publish.freeze import archive
from tests.processes import outcome_of
from tests.sky import N_CANDIDATES, N_SCORED
from tests.support import members_of, with_new_checksums, zipped

MEMBER = "models/1/member-000.npz"


@pytest.fixture
def members(frozen_file):
    return members_of(frozen_file)


@pytest.fixture(scope="module")
def whole_freeze(sky_files, original, tmp_path_factory):
    """A simulated release under all the default models."""
    folder = tmp_path_factory.mktemp("whole")
    original.copy(folder / "whole.sqlite")
    catalogue = Catalogue(folder / "whole.sqlite")
    catalogue.ingest(sky_files["winter"], release="winter")
    for name in ("lr", "xgboost", "mlp", "combined"):
        catalogue.train(name, on="mock", classifier=name, for_release="winter")
    n_scores = catalogue.score("winter")["scored"].sum()
    return catalogue.freeze("whole", "winter", out=folder / "whole.zip").file, n_scores


def refusal(data):
    Path("other.zip").write_bytes(data if isinstance(data, bytes) else zipped(data))
    with pytest.raises(FaultsError) as refused:
        verify("other.zip")
    return str(refused.value)


def edited(members, name, edit):
    """Change a CSV member as a forger would, with the checksums made anew."""
    frame = pd.read_csv(io.BytesIO(members[name]))
    return with_new_checksums(members | {name: edit(frame).to_csv(index=False).encode()})


def with_manifest(members, edit):
    manifest = json.loads(members["manifest.json"])
    edit(manifest)
    return with_new_checksums(members | {"manifest.json": json.dumps(manifest).encode()})


def test_every_default_model_verifies(whole_freeze):
    file, n_scores = whole_freeze
    assert verify(file).n_scores == n_scores == 3 * N_SCORED["winter"] + N_CANDIDATES["winter"]
    endless = edited(members_of(file), "tables/catalogue.csv", lambda rows: rows.assign(combined_far_per_year=np.inf))
    assert "has combined_far_per_year inf" in refusal(endless)


def test_it_writes_nothing_and_opens_no_database_or_socket(frozen_file):
    def watched(worker):
        verify(frozen_file)
        seen = []

        def hook(event, arguments):
            is_writing = event == "open" and set(str(arguments[1])) & set("wax+")
            if is_writing or event.startswith(
                ("socket.", "sqlite3.", "subprocess.", "pickle.", "os.mkdir", "tempfile.")
            ):
                seen.append(event)

        sys.addaudithook(hook)
        return verify(frozen_file).n_scores, seen

    assert outcome_of(watched) == ("done", "(14, [])")


def test_a_changed_byte_anywhere_fails(frozen_file):
    data = frozen_file.read_bytes()
    directory = data.index(b"PK\1\2")
    rng = np.random.default_rng(0)
    places = [*range(4, 30, 6), *rng.integers(len(data), size=5), *range(directory + 4, directory + 46, 9)]
    for place in [*places, *range(len(data) - 108, len(data) - 84, 7), len(data) - 1]:
        refusal(data[:place] + bytes([data[place] ^ 0x10]) + data[place + 1 :])
    assert "cut short" in refusal(data[: len(data) // 2])
    assert "container has changed" in refusal(data + b"\n")


@pytest.mark.parametrize("name", ["tables/up-ranked.tex", "manifest.json", MEMBER])
def test_a_changed_or_missing_member_is_named(members, name):
    assert f"{name} has changed" in refusal(members | {name: members[name] + b" "})
    del members[name]
    assert f"{name} is missing" in refusal(members)
    assert f"{name} is missing" in refusal(with_new_checksums(members))


def test_an_extra_member_is_named_and_never_written(members, tmp_path):
    for name in ("notes.txt", "../escaped.txt", f"{tmp_path}/absolute.txt"):
        assert f"{name} is not part" in refusal(with_new_checksums(members | {name: b"x"}))
    listed = with_manifest(members | {"../escaped.txt": b"x"}, lambda each: each["tables"].append("../escaped.txt"))
    assert "outside its folder" in refusal(listed)
    assert "\x1b" not in refusal(members | {"\x1b[2J": b"x"})
    assert [path.name for path in tmp_path.iterdir()] == ["other.zip"]
    assert not (tmp_path.parent / "escaped.txt").exists()


def test_the_same_members_in_a_new_container_pass_with_a_note(members, caplog):
    Path("repacked.zip").write_bytes(zipped({"tables/": b""} | members))
    assert verify("repacked.zip").n_scores == 14
    assert "new ZIP file" in caplog.text


@pytest.mark.parametrize("column", ["confidence", "probability", "log_odds", "noise_p_value", "max_p_astro"])
def test_a_changed_score_is_named_though_the_checksums_are_new(members, column):
    def nudged(by):
        def edit(scores):
            scores.loc[0, column] -= by
            return scores

        return edited(members, "scores.csv", edit)

    assert f"GW200101_000000 in sky@1 under lr@1: {column} is" in refusal(nudged(3e-9))
    Path("close.zip").write_bytes(zipped(nudged(1e-10)))
    assert verify("close.zip").n_scores == 14


@pytest.mark.parametrize(
    ("name", "edit", "expected"),
    [
        ("scores.csv", lambda rows: rows.assign(min_far_hz=rows["min_far_hz"].clip(lower=1e-12)), "min_far_hz is"),
        ("scores.csv", lambda rows: rows.assign(confidence=None), "confidence is empty"),
        ("scores.csv", lambda rows: rows.iloc[:-1], "GW200101_001820 in sky@2 under lr@1 has no score"),
        ("scores.csv", lambda rows: rows.iloc[1:], "should have 2 scores of sky@1 under lr@1"),
        ("scores.csv", lambda rows: pd.concat([rows, rows.tail(1)]), "a score too many"),
        ("scores.csv", lambda rows: rows.assign(event=rows["event"].to_numpy()[::-1]), "no such candidate"),
        ("scores.csv", lambda rows: rows.drop(columns="confidence"), "scores.csv cannot be read"),
        ("triggers.csv", lambda rows: rows.assign(snr=rows["snr"] + 0.01), "scoring again gives"),
        ("triggers.csv", lambda rows: rows[rows["is_loudest"]], "triggers.csv has 14 rows of sky@2"),
        ("tables/up-ranked.csv", lambda rows: rows.assign(confidence_lr=0.51), "GW200101_000000 has confidence_lr"),
        ("tables/up-ranked.csv", lambda rows: rows.drop(columns="candidate"), "a row with no name has"),
        ("tables/score-history.csv", lambda rows: rows.assign(confidence=0.51), "sky@1 under lr@1 has confidence 0.51"),
    ],
)
def test_other_forgeries(members, name, edit, expected):
    assert expected in refusal(edited(members, name, edit))


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda manifest: manifest["models"][0].update(classifier="knn"), "a KNN model gives none"),
        (lambda manifest: manifest["models"][0].update(classifier="os.system"), "does not describe"),
        (lambda manifest: manifest.update(runs=[]), "no reported score run"),
        (lambda manifest: manifest.update(models=7), "does not describe"),
        (lambda manifest: manifest["models"][0].update(rules=["later"]), "Install a newer gwcatdb"),
        (lambda manifest: manifest.update(format_version=6), "Install a newer gwcatdb"),
    ],
)
def test_a_false_manifest(members, edit, expected):
    assert expected in refusal(with_manifest(members, edit))


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def array_file(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def test_nothing_is_unpickled(members):
    for part in (pickle.dumps(Trap()), zipped({"mean.npy": array_file(np.array([Trap()]))})):
        assert MEMBER in refusal(with_new_checksums(members | {MEMBER: part}))
    assert not Path("sprung").exists()


def test_the_size_limits_hold_inside_and_out(members, frozen_file, monkeypatch):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    for name in (MEMBER, "models/1/calibration-000.npz", "models/1/preparation.npz"):
        assert name in refusal(with_new_checksums(members | {name: zipped({"mean.npy": header.getvalue()})}))
    assert "another method" in refusal(zipped(members, zipfile.ZIP_BZIP2))

    monkeypatch.setattr(limits, "MAX_IN_MEMORY_BYTES", 2_000_000)
    padding = {"mean.npy": bytes(3_000_000)}
    assert "the largest is mean.npy" in refusal(zipped(members | padding, zipfile.ZIP_DEFLATED))
    inner = refusal(with_new_checksums(members | {MEMBER: zipped(padding, zipfile.ZIP_DEFLATED)}))
    assert f"{MEMBER} is not a part" in inner
    assert "more than the limit" in inner
    assert "more cells" in refusal(with_new_checksums(members | {"scores.csv": b"," * 500_000}))
    assert "more cells" in refusal(with_new_checksums(members | {"triggers.csv": b"\n" * 50_000}))
    monkeypatch.setattr(limits, "MAX_MEMBERS", 10)
    assert "more than 10 members" in refusal(members)
    monkeypatch.setattr(archive, "MAX_FREEZE_BYTES", 1000)
    with pytest.raises(GwcatdbError, match="larger than a freeze can be"):
        verify(frozen_file)


@pytest.mark.parametrize(("key", "value"), [("left_children", 10**8), ("left_children", 0), ("split_indices", 10**8)])
def test_trees_that_point_outside_themselves_never_reach_xgboost(whole_freeze, key, value):
    members = members_of(whole_freeze[0])
    name = next(name for name in members if name.endswith("member-000.json"))
    model = json.loads(members[name])
    model["learner"]["gradient_booster"]["model"]["trees"][0][key][0] = value
    assert "tree 0 is not a plain binary tree" in refusal(
        with_new_checksums(members | {name: json.dumps(model).encode()})
    )


@pytest.mark.parametrize("path", ["absent.zip", "."])
def test_what_is_no_file(path):
    with pytest.raises(GwcatdbError, match="Cannot read"):
        verify(path)
