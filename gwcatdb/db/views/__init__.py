"""The views as they stand today, each as a query in the file NAME.sql.

A file runs on SQLite as it is. Where PostgreSQL needs other words, a line ends in `-- PostgreSQL:` and the line to use
there. A migration installs its own copy of the text and never reads these files, since they change and it must not.
"""

from pathlib import Path

_TEXT_BY_NAME = {file.stem: file.read_text(encoding="utf-8") for file in Path(__file__).parent.glob("*.sql")}


def view_names() -> list[str]:
    return sorted(_TEXT_BY_NAME)


def view_query(name: str, dialect: str) -> str:
    """A view's query for "sqlite" or "postgresql", without its comments: the text to put in a migration."""
    lines = []
    for line in _TEXT_BY_NAME[name].splitlines():
        code, _, comment = line.partition("--")
        if dialect == "postgresql" and comment.startswith(" PostgreSQL: "):
            indent = code.removesuffix(code.lstrip())
            code = indent + comment.removeprefix(" PostgreSQL: ")
        if code.strip():
            lines.append(code.rstrip())
    return "\n".join(lines)
