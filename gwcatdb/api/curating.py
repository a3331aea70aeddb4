"""The main job."""

from dataclasses import dataclass
from typing import Unpack

from gwcatdb.api.base import Names, PathLike, Paths, as_paths
from gwcatdb.api.loading import IngestOptions, ingest_request
from gwcatdb.api.reporting import Reporting, WrittenReport
from gwcatdb.domain.files import user_path
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES
from gwcatdb.domain.settings import DEFAULT_FEATURES, DEFAULT_RECIPE, DEFAULT_SEED, default_models, model_settings
from gwcatdb.jobs.curate import curate
from gwcatdb.jobs.ingest.summary import IngestSummary
from gwcatdb.jobs.train import Trained
from gwcatdb.reporting.output import require_room_for_report


@dataclass(frozen=True)
class Curation:
    """What each step of `curate` did. `ingested` is None where no file was given."""

    ingested: IngestSummary | None
    trained: list[Trained]
    report: WrittenReport

    def __str__(self) -> str:
        return "\n".join(str(step) for step in (self.ingested, *self.trained, self.report) if step)


class Curating(Reporting):
    def curate(
        self,
        files: Paths = (),
        *,
        release: str,
        out: PathLike,
        on: str | None = None,
        recipe: str = DEFAULT_RECIPE,
        seed: int = DEFAULT_SEED,
        pipelines: Names = DEFAULT_PIPELINES,
        features: str = DEFAULT_FEATURES,
        site: bool = True,
        **options: Unpack[IngestOptions],
    ) -> Curation:
        """Ingest the files if there are any, train the recipe's default models if needed, score and report.

        `on` is the mock to train on: by default the one last given here, or at first the simulated MDC.
        """
        require_room_for_report(user_path(out))
        models = {
            name: model_settings(classifier, recipe=recipe, features=features, pipelines=pipelines, seed=seed)
            for name, classifier in default_models(recipe).items()
        }
        paths = as_paths(files)
        subject = ingest_request(paths, release, options) if paths or any(options.values()) else release
        curated = curate(self.database, subject, models, on)
        return Curation(
            curated.ingested, curated.trained, self.report(str(curated.revision), out=out, site=site, recipe=recipe)
        )
