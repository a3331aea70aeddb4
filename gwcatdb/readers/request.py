"""What a format is asked for, and what it answers."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Request:
    """`file` is the name for messages, and `role` is "triggers" or "injections"."""

    file: str
    role: str
    far_unit: str | None


@dataclass(frozen=True)
class Reading:
    """One file's trigger frame or injection frame, and the name of its format."""

    frame: pd.DataFrame
    format: str
    is_simulated: bool
