"""The catalogue, with a method for each command. Each subject's methods are in a module of their own."""

from gwcatdb.api.curating import Curating
from gwcatdb.api.editing import Editing
from gwcatdb.api.followups import FollowingUp
from gwcatdb.api.freezing import Freezing
from gwcatdb.api.keeping import Keeping
from gwcatdb.api.loading import Loading
from gwcatdb.api.looking import Looking
from gwcatdb.api.modelling import Modelling
from gwcatdb.api.selecting import Selecting
from gwcatdb.api.studies import Studying


class Catalogue(Curating, Loading, Modelling, Looking, Editing, Freezing, Studying, Selecting, FollowingUp, Keeping):
    """A database of releases, models and scores.

    `db` is a SQLite file or a PostgreSQL URL; by default $GWCATDB_DB, or else gwcatdb.sqlite. Methods that
    write create it. A release or a model is given as NAME or NAME@N. A user's mistake raises GwcatdbError.
    """
