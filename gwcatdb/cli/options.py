"""The options that commands share, so that each has one name and one meaning."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gwcatdb.cli.output import Format
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES

if TYPE_CHECKING:
    from gwcatdb.api.catalogue import Catalogue
    from gwcatdb.db.database import Database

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
    list[Path] | None,
    typer.Option(metavar="FILE", help="Injections, which label the triggers and make a mock."),
]
Add = Annotated[bool, typer.Option("--add", help="Keep all that the newest revision holds, and add the files.")]
AllowDrop = Annotated[
    bool, typer.Option("--allow-drop", help="Accept a revision that loses over a fifth of the candidates.")
]
Searched = Annotated[
    str | None, typer.Option(metavar="A,B", help="Declare that these pipelines searched all the data.")
]
FarCut = Annotated[
    str | None,
    typer.Option(metavar="RATE", help="Declare the FAR cut, such as 2/day or none. It filters nothing."),
]
FarUnit = Annotated[str | None, typer.Option(metavar="hz|per-year", help="The unit of a FAR column that states none.")]

AsOf = Annotated[
    str | None,
    typer.Option(metavar="TIME|CHANGE", help="The catalogue as it stood then. A time without a zone is UTC."),
]

Style = Annotated[str, typer.Option(metavar="plain|revtex|aastex", help="The LaTeX class that tables are for.")]
LivetimeDays = Annotated[
    float | None, typer.Option(metavar="DAYS", help="The time that was searched. Default: the release's span.")
]

Recipe = Annotated[str, typer.Option(metavar="stable|paper", help="Our own recipe, or the published one.")]
Seed = Annotated[int, typer.Option(metavar="N", help="The random seed.")]
Pipelines = Annotated[str, typer.Option(metavar="A,B", help="The pipelines that a model may use.")]
Features = Annotated[str, typer.Option(metavar="basic|full", help="3 features for each pipeline, or 21.")]


def catalogue(context: typer.Context) -> "Catalogue":
    from gwcatdb.api.catalogue import Catalogue

    return Catalogue(context.obj)


def database(context: typer.Context) -> "Database":
    """For look-ups, which do without pandas."""
    from gwcatdb.db.database import Database

    return Database(context.obj)


def given(context: typer.Context, keywords: type) -> dict[str, Any]:
    """Those of the options that a TypedDict of the API names which the user gave."""
    sources = {name: context.get_parameter_source(name) for name in keywords.__annotations__}
    return {name: context.params[name] for name, source in sources.items() if source and source.name != "DEFAULT"}
