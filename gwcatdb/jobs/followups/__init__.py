"""Following events up in the strain data. Reading the results back needs no optional library."""

from gwcatdb.db.followups import load_followups, load_spectrograms
from gwcatdb.domain.followups import Posterior, Spectrogram, shown_posterior

__all__ = ["Posterior", "Spectrogram", "load_followups", "load_spectrograms", "shown_posterior"]
