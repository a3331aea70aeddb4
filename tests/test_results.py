"""What a notebook gets from the commands."""

import ast

import pandas as pd
import pytest
from matplotlib.figure import Figure

from gwcatdb.domain.result import Result
from tests.fixtures.beside import UP
from tests.support import ROOT

pytestmark = pytest.mark.sqlite_only


def result_types():
    """Every class of ours that the interface says that it returns."""
    for module in ("catalogue", "standalone"):
        nodes = list(ast.walk(ast.parse((ROOT / "gwcatdb" / "api" / f"{module}.py").read_text())))
        homes = {each.name: node.module for node in nodes if isinstance(node, ast.ImportFrom) for each in node.names}
        returned = (node.returns for node in nodes if isinstance(node, ast.FunctionDef) and node.returns)
        for name in {each.id for node in returned for each in ast.walk(node) if isinstance(each, ast.Name)}:
            if homes.get(name, "").startswith("gwcatdb"):
                yield getattr(__import__(homes[name], fromlist=[name]), name)


def test_every_result_has_a_short_repr(furnished):
    types = list(result_types())
    assert len(types) > 20
    assert [each for each in types if each.__repr__ is not Result.__repr__ or each.__str__ is Result.__str__] == []
    changes = furnished.diff("sky", "4-OGC")
    assert repr(changes).startswith("<Diff: sky@1 to 4-OGC@1")
    assert max(len(repr(each)) for each in (changes, changes.before, furnished.export("mock"))) < 320
    assert isinstance(changes.rows, pd.DataFrame)
    assert set(changes.rows["difference"]) == {"added", "dropped", "changed"}


def test_plots_come_as_figures(furnished, sky, undrawn):
    drift = sky.drift("winter")
    assert len(drift.rows) == len(drift.checks)
    assert set(drift.figures) == {f"drift-{kind}" for kind in drift.rows["kind"]}
    report = furnished.report("sky", models="lr", out="out", site=False)
    assert list(report.figures) == ["confidence", "violin"]
    figures = [*drift.figures.values(), *report.figures.values(), sky.compare_figure("winter")]
    assert all(isinstance(each, Figure) and each.axes for each in figures)


def test_a_notebook_shows_a_figure_as_a_picture(furnished):
    [waterfall] = furnished.explain(UP).figures.values()
    assert waterfall._repr_png_().startswith(b"\x89PNG")
