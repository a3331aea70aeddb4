"""Training models, and scoring with them."""

import pandas as pd

from gwcatdb.api.base import CatalogueBase, Names, as_names
from gwcatdb.domain.caveats import warn_of_simulation
from gwcatdb.domain.names import check_new_name
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES
from gwcatdb.domain.settings import DEFAULT_FEATURES, DEFAULT_RECIPE, DEFAULT_SEED, model_settings
from gwcatdb.jobs.score import choose_pairings, score
from gwcatdb.jobs.simulate import training_mock
from gwcatdb.jobs.train import Trained, train


class Modelling(CatalogueBase):
    def train(
        self,
        name: str,
        *,
        on: str,
        classifier: str,
        for_release: str | None = None,
        recipe: str = DEFAULT_RECIPE,
        tune: bool = False,
        seed: int = DEFAULT_SEED,
        pipelines: Names = DEFAULT_PIPELINES,
        features: str = DEFAULT_FEATURES,
    ) -> Trained:
        """Add a model version, limited to what `for_release` covers. The same request twice adds one."""
        check_new_name("model", name)
        settings = model_settings(
            classifier, recipe=recipe, tune=tune, features=features, pipelines=pipelines, seed=seed
        )
        target = self._registry().revision(for_release).coverage if for_release else None
        [trained] = train(self.database, {name: settings}, training_mock(self.database, on), target)
        warn_of_simulation([trained.version])
        return trained

    def score(self, releases: Names = (), *, models: Names = ()) -> pd.DataFrame:
        """Score the releases, by default every real one, with the models, by default every one that fits.

        Returns a row for each score run. `status` says whether it was added or was already stored.
        """
        pairings = choose_pairings(self._registry(), as_names(releases), as_names(models))
        results = score(self.database, pairings)
        warn_of_simulation(version for _, version in pairings)
        return pd.DataFrame(
            {
                "release": each.run.revision.release,
                "revision": each.run.revision.number,
                "model": each.run.version.name,
                "version": each.run.version.number,
                "candidates": each.run.revision.n_candidates,
                "scored": each.run.n_scored,
                "status": "added" if each.is_new else "already stored",
            }
            for each in results
        )
