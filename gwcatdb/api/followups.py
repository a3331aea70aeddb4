"""Following events up in the strain data. The jobs are imported when called, since they load h5py and SciPy."""

from typing import TYPE_CHECKING

from gwcatdb.api.base import CatalogueBase, PathLike, Paths, as_paths
from gwcatdb.domain.files import user_path
from gwcatdb.domain.settings import DEFAULT_SEED

if TYPE_CHECKING:
    from gwcatdb.jobs.followups.add import Added


class FollowingUp(CatalogueBase):
    def followup_run(
        self,
        event: str,
        *,
        strain: Paths,
        quick: bool = False,
        chirp_mass: float | None = None,
        out: PathLike = "followup",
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
