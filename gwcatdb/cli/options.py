"""The options that commands share, so that each has one name and one meaning."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gwcatdb.api.notes import noted
from gwcatdb.cli.output import Format
from gwcatdb.domain.methods import RECIPES
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.settings import CONFIRMABLE, STYLES, TABLES

if TYPE_CHECKING:
    from gwcatdb.api.catalogue import Catalogue

ALL_DEFAULT_PIPELINES = ",".join(DEFAULT_PIPELINES)

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")]
Site = Annotated[bool, typer.Option(help="Write the site too, or only the files for a paper.")]
OutputFormat = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the rows.")]
Models = Annotated[
    list[str] | None, typer.Option("--model", metavar="MODEL", help="NAME or NAME@N. Repeat it for several.")
]

Files = Annotated[list[Path] | None, typer.Argument(metavar="FILE", help="Trigger files.", show_default=False)]
Release = Annotated[str, typer.Option(metavar="NAME", help="The release, such as GWTC-3.0.")]
Injections = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="Injections, which label the triggers and make a mock.")
]
Add = Annotated[bool, typer.Option("--add", help="Keep all that the newest revision holds, and add the files.")]
AllowDrop = Annotated[
    bool, typer.Option("--allow-drop", help="Accept a revision that loses over a fifth of the candidates.")
]
Searched = Annotated[
    str | None, typer.Option(metavar="A,B", help="Declare that these pipelines searched all the data.")
]
FarCut = Annotated[
    str | None, typer.Option(metavar="RATE", help="Declare the FAR cut, such as 2/day or none. It filters nothing.")
]
Uncovered = Annotated[
    str | None,
    typer.Option(
        metavar="A.QUANTITY,B@TIME",
        help="Declare what is not covered: mbta.chirp_mass, mbta@O3a, or gstlal@START..END in GPS or UTC.",
    ),
]
FarFactor = Annotated[
    str | None,
    typer.Option(metavar="F|A=F,B=F", help="Declare that the files' FARs are too low by this factor, and raise them."),
]
TrueLivetime = Annotated[
    str | None, typer.Option(metavar="DAYS|none", help="Declare the true live time, as of time slides.")
]
Confirm = Annotated[
    str | None,
    typer.Option(metavar="|".join(CONFIRMABLE), help="Declare that what looks like a slip is right as it stands."),
]
FarUnit = Annotated[str | None, typer.Option(metavar="hz|per-year", help="The unit of a FAR column that states none.")]
Pipeline = Annotated[str | None, typer.Option(metavar="NAME", help="The search of a table that has no such column.")]
Supersedes = Annotated[
    list[str] | None, typer.Option(metavar="RELEASE", help="Record that this release replaces that one.")
]
TimeOffset = Annotated[
    float, typer.Option(metavar="SECONDS", help="What a replay adds to the injections' times.", show_default=False)
]
KnownSignals = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="Real signals in a replay, to be labelled as signals.")
]
SignalOffset = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="What a replay adds to the known signals' times. Default: --time-offset."),
]

Event = Annotated[str, typer.Argument(metavar="EVENT", help="A name, an alias, a superevent id or a GPS time.")]
ReleaseArgument = Annotated[str, typer.Argument(metavar="RELEASE", help="NAME or NAME@N.", show_default=False)]
Model = Annotated[
    str | None,
    typer.Option("--model", metavar="MODEL", help="NAME or NAME@N. By default xgboost, or another with scores."),
]
Releases = Annotated[list[str] | None, typer.Argument(metavar="RELEASE", help="NAME or NAME@N.", show_default=False)]
ForRelease = Annotated[str | None, typer.Option("--for", metavar="RELEASE", help="Use only what this release covers.")]
FiguresOut = Annotated[Path | None, typer.Option("--out", metavar="DIR", help="Also write figures into this folder.")]
AsOf = Annotated[
    str | None,
    typer.Option(metavar="TIME|CHANGE", help="The catalogue as it stood then. A time without a zone is UTC."),
]

Style = Annotated[str, typer.Option(metavar="|".join(STYLES), help="The LaTeX class that tables are for.")]
Split = Annotated[bool, typer.Option("--split", help="Write each release's lists as tables of their own.")]
Groups = Annotated[
    list[str] | None,
    typer.Option(
        "--group",
        metavar="NAME=A,B",
        help="Let these releases share their tables, and give each other release its own. Repeat it for several.",
    ),
]
Tables = Annotated[
    list[str] | None,
    typer.Option("--table", metavar="NAME", help=f"Write only these, in this order: {', '.join(TABLES)}. Repeat it."),
]
Unanimous = Annotated[
    bool,
    typer.Option(
        "--unanimous", help="List a candidate only where every model, combined too, disagrees with its p_astro."
    ),
]
Threshold = Annotated[float, typer.Option(metavar="X", help="The confidence from which a model sides with a signal.")]
PAstroThreshold = Annotated[float, typer.Option(metavar="X", help="The p_astro from which the pipelines do.")]
Fdr = Annotated[float | None, typer.Option(metavar="SHARE", help="Add the selection at this false discovery rate.")]
Templates = Annotated[Path | None, typer.Option(metavar="DIR", help="Templates that come before the built-in ones.")]
HistoryFrom = Annotated[
    list[str] | None,
    typer.Option(metavar="RELEASE", help="Let the history show this other release too. Repeat it for several."),
]
Beside = Annotated[
    list[str] | None,
    typer.Option(metavar="RELEASE", help="Add what this other release says of each event. Repeat it for several."),
]
LivetimeDays = Annotated[
    float | None,
    typer.Option(metavar="DAYS", help="The time that was searched. Default: the segments', or the release's span."),
]

Recipe = Annotated[str, typer.Option(metavar="|".join(RECIPES), help="Our own recipe, or the published one.")]
Seed = Annotated[int, typer.Option(metavar="N", help="The random seed.")]
Pipelines = Annotated[str, typer.Option(metavar="A,B", help="The pipelines that a model may use.")]
Features = Annotated[str, typer.Option(metavar="basic|full", help="3 features for each pipeline, or 21.")]


def catalogue(context: typer.Context) -> "Catalogue":
    """The `Catalogue` that --db names, whose listings are plain rows and not frames."""
    from gwcatdb.api.catalogue import Catalogue

    class WithPlainRows(Catalogue):
        def _listing(self, rows: Rows) -> Any:
            """Making a frame of them would keep every look-up waiting for pandas."""
            return noted(rows)

    return WithPlainRows(context.obj)


def given(context: typer.Context, *except_for: str) -> dict[str, Any]:
    """What the user typed, as keywords for the method of the same name, whose defaults are those of the command."""
    sources = {
        name: context.get_parameter_source(name) for name in context.params.keys() - {"output_format", *except_for}
    }
    return {name: context.params[name] for name, source in sources.items() if source and source.name != "DEFAULT"}
