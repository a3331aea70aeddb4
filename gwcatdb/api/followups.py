"""Following events up in the strain data. The jobs are imported when called, since they load h5py and SciPy."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from gwcatdb.api import followup_lookups
from gwcatdb.api.base import CatalogueBase, Names, PathLike, Paths, as_names, as_paths, to_frame
from gwcatdb.domain.files import require_writable_folder, user_path, write_files
from gwcatdb.domain.followups import DEFAULT_FOLDER
from gwcatdb.domain.settings import DEFAULT_SEED
from gwcatdb.reporting.output import write_output

if TYPE_CHECKING:
    from gwcatdb.jobs.followups.add import Added


class FollowingUp(CatalogueBase):
    def followup_prepare(
        self,
        events: Names = (),
        *,
        out: PathLike,
        up_ranked: str | None = None,
        models: Names = (),
        chirp_mass: float | Mapping[str | None, float] | None = None,
        detectors: Names = (),
        seed: int = DEFAULT_SEED,
    ) -> pd.DataFrame:
        """Write a bilby_pipe configuration and a prior for each event, or for each that a release up-ranks.

        `chirp_mass` is in the detector frame, by event. One number serves a single event, or all that have none.
        """
        from gwcatdb.jobs.followups.prepare import prepare

        if not isinstance(chirp_mass, Mapping):
            chirp_mass = {} if chirp_mass is None else {None: chirp_mass}
        rows, files = prepare(
            self.database,
            as_names(events),
            release=up_ranked,
            models=as_names(models),
            chirp_masses=chirp_mass,
            detectors=as_names(detectors),
            out=user_path(out),
            seed=seed,
        )
        if files:
            write_output(user_path(out), "followup prepare", files, adds=True)
        return to_frame(rows)

    def followup_run(
        self,
        event: str,
        *,
        strain: Paths,
        quick: bool = False,
        chirp_mass: float | None = None,
        out: PathLike = DEFAULT_FOLDER,
        seed: int = DEFAULT_SEED,
        workers: int = 1,
    ) -> "Added":
        """Run Bilby on local strain, write its result into `out`, and store it. A quick run gives a preview."""
        from gwcatdb.followup import plan
        from gwcatdb.jobs.followups.run import run

        return run(
            self.database,
            event,
            as_paths(strain),
            effort=plan.QUICK if quick else plan.FULL,
            chirp_mass=chirp_mass,
            out=user_path(out),
            seed=seed,
            workers=workers,
        )

    def followup_add(self, event: str, file: PathLike, *, label: str | None = None) -> "Added":
        """Store a posterior from Bilby, PESummary or PyCBC. `label` picks one of a PESummary file's analyses."""
        from gwcatdb.jobs.followups.add import add

        return add(self.database, event, user_path(file), label)

    def followup_spectrogram(
        self,
        event: str,
        *,
        strain: Paths = (),
        download: bool = False,
        detectors: Names = (),
        chirp_mass: float | None = None,
        out: PathLike = DEFAULT_FOLDER,
    ) -> list[Path]:
        """Store a spectrogram for each detector, from local strain or from GWOSC, and write them into `out`."""
        from gwcatdb.followup.files import file_stem
        from gwcatdb.jobs.followups.spectrogram import scan, store
        from gwcatdb.reporting.spectrograms import spectrogram_png

        require_writable_folder(folder := user_path(out))
        files, chosen = as_paths(strain), as_names(detectors)
        scanned = scan(self.database, event, files, download=download, detectors=chosen, chirp_mass=chirp_mass)
        name, is_preview = scanned.event.name, bool(scanned.posterior and scanned.posterior.is_preview)
        pngs = {
            panel.transform.detector: spectrogram_png(name, panel.transform, is_preview=is_preview)
            for panel in scanned.panels
        }
        paths = write_files(folder, {f"{file_stem(name)}_{detector}.png": png for detector, png in pngs.items()})
        store(self.database, scanned, pngs)
        return paths

    def followup_list(
        self, events: Names = (), *, up_ranked: str | None = None, models: Names = (), as_of: str | int | None = None
    ) -> pd.DataFrame:
        """Every posterior, and each detector's newest spectrogram. An event asked for that has neither is "none"."""
        return to_frame(followup_lookups.followups(self.database, as_names(events), up_ranked, as_names(models), as_of))

    def followup_show(self, event: str, *, as_of: str | int | None = None) -> pd.DataFrame:
        """Each parameter's median, 5th and 95th percentiles and maximum-likelihood value, as reports show them."""
        return to_frame(followup_lookups.summaries(self.database, event, as_of))

    def followup_samples(self, event: str, *, as_of: str | int | None = None) -> pd.DataFrame:
        """The thinned samples of the posterior that reports show."""
        return pd.DataFrame(dict(followup_lookups.posterior(self.database, event, as_of).samples))
