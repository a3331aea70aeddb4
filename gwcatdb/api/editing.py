"""What editors decide, and how they explain a change."""

import os
import re

import pandas as pd

from gwcatdb.api.base import CatalogueBase, Names, PathLike, as_names, to_frame
from gwcatdb.api.lookups import AsOf
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.caveats import warn_of_simulation
from gwcatdb.domain.errors import InputError, NotFoundError
from gwcatdb.domain.files import require_writable_folder, user_path
from gwcatdb.domain.settings import choice
from gwcatdb.jobs.decide import Retraction, Review, retract, review
from gwcatdb.jobs.diff.job import diff
from gwcatdb.jobs.diff.result import Diff
from gwcatdb.jobs.diff.sides import DiffRequest
from gwcatdb.jobs.find import find_event
from gwcatdb.jobs.what_if.alterations import Alterations, parse_alterations
from gwcatdb.jobs.what_if.job import what_if_altered, what_if_new
from gwcatdb.readers import read
from gwcatdb.reporting.changes import changes_table
from gwcatdb.reporting.output import write_output
from gwcatdb.reporting.table_files import STYLES, table_files

_LOOKS_LIKE_A_FILE = re.compile(r"/|\.[a-z]\w*$", re.IGNORECASE)


class Editing(CatalogueBase):
    def diff(
        self,
        a: str,
        b: str,
        *,
        model: str | None = None,
        against: str | None = None,
        release: str | None = None,
        flips: bool = False,
        as_of: AsOf = None,
        out: PathLike | None = None,
        style: str = "plain",
    ) -> Diff:
        """What changed from A to B, and why. They are two releases or revisions, or two model versions.

        `model` scores A, and B too unless `against` does. Two versions are compared on `release`. `flips` keeps
        only the rows whose verdict flipped. With `out`, the rows are also written there as the table `changes`.
        """
        style = choice("style", style, STYLES)
        if out is not None:
            require_writable_folder(user_path(out))
        with self.database.reading() as connection:
            registry = load_registry(connection, as_of)
        result = diff(self.database, registry, DiffRequest(a, b, model, against, release), flips_only=flips)
        warn_of_simulation([*result.before.versions, *result.after.versions])
        if out is not None:
            write_output(user_path(out), "diff", table_files(changes_table(result), style))
        return result

    def what_if(
        self,
        subject: PathLike | float,
        *,
        set: Alterations = (),
        without: Names = (),
        release: str | None = None,
        models: Names = (),
        far_unit: str | None = None,
    ) -> pd.DataFrame:
        """Score an event with altered triggers, or a file's candidates under a release's coverage. Nothing is stored.

        `set` is such as {"gstlal.far_per_year": 0.02}, and `without` names pipelines whose triggers to leave out.
        """
        values, left_out, names = parse_alterations(set), as_names(without), as_names(models)
        with self.database.reading() as connection:
            registry = load_registry(connection)
            text = os.fspath(subject) if isinstance(subject, os.PathLike) else str(subject)
            try:
                event = None if isinstance(subject, os.PathLike) else find_event(connection, text)
            except NotFoundError:
                if not (os.path.lexists(user_path(text)) or _LOOKS_LIKE_A_FILE.search(text)):
                    raise
                event = None
            if event:
                return to_frame(
                    what_if_altered(
                        connection, registry, event, release=release, models=names, values=values, without=left_out
                    )
                )
        if values or left_out:
            raise InputError(f"--set and --without alter a stored event, and {text} is a file. Edit the file instead.")
        delivery = read([user_path(text)], far_unit=far_unit)
        if release is None:
            raise InputError(
                "A score depends on which pipelines searched. Give --release, and the file's candidates are scored "
                "under that release's coverage. `gwcatdb releases` lists them."
            )
        with self.database.reading() as connection:
            return to_frame(what_if_new(connection, registry, delivery, release=release, models=names))

    def review(self, event: str | float, *, status: str, note: str | None = None) -> Review:
        """Record that an event is accepted, rejected or for follow-up, with who and when. No score changes."""
        return review(self.database, event, status, note)

    def retract(self, subject: str, *, reason: str, kind: str | None = None, with_models: bool = False) -> Retraction:
        """Withdraw a revision or a model version, given as NAME@N. It leaves the current scores for good.

        `kind`, "release" or "model", is for a name that is both. A training mock's revision needs `with_models`,
        which also retracts the versions that were trained on it.
        """
        return retract(self.database, subject, reason, kind=kind, with_models=with_models)
