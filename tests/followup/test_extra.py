import subprocess
import sys


def test_gwpy_leaves_other_figures_alone(load):
    """In a process of its own, since gwpy changes Matplotlib only when it is first imported."""
    script = """
import matplotlib
from matplotlib.figure import Figure
from gwcatdb.followup.extra import load

load("gwpy.timeseries")
print(type(Figure().subplots()).__module__.split(".")[0], matplotlib.rcParams["axes.grid"])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["matplotlib", "False"]
