"""A seeded simulator of labelled mocks: pipeline triggers and the injections behind them, with no strain."""

from gwcatdb.simulation.mock import Simulation, reanalyse, simulate
from gwcatdb.simulation.presets import PRESETS, Preset

__all__ = ["PRESETS", "Preset", "Simulation", "reanalyse", "simulate"]
