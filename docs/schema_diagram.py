"""Writes schema.md from the tables. After changing one, run `python docs/schema_diagram.py`."""

import importlib
import pkgutil
from pathlib import Path

import sqlalchemy as sa

import gwcatdb.db.tables

PAGE = Path(__file__).with_name("schema.md")

#: The subjects that the others build on.
_FIRST = ("catalogue", "scoring")
_OPENING = """\
# Schema

`python docs/schema_diagram.py` writes this page. [SQL](sql.md) has the views, which answer most questions.

An arrow leads from a table to one that it refers to, and is dashed where the reference may be null. A rounded box
is a table of another section. Arrows to `changes`, the log, are left out. Primary keys are in bold, and a column
that may be null has a question mark.

Rows are only ever added, so a later row can take an earlier one back. A row of `supersessions`, for example, holds
unless its latest row in `supersession_changes` says otherwise.
"""
_SECTION = """
## {title}

```mermaid
flowchart RL
{diagram}
```

| Table | Columns |
|---|---|
{columns}
"""


def page_text() -> str:
    """A section for each module of tables: one diagram of them all would be a tangle."""
    subjects = dict.fromkeys([*_FIRST, *(module.name for module in pkgutil.iter_modules(gwcatdb.db.tables.__path__))])
    sections = []
    for subject in subjects:
        module = importlib.import_module(f"gwcatdb.db.tables.{subject}")
        if tables := [value for value in vars(module).values() if isinstance(value, sa.Table)]:
            sections.append(_section(subject.capitalize(), tables))
    return _OPENING + "".join(sections)


def _section(title: str, tables: list[sa.Table]) -> str:
    arrows = dict.fromkeys(
        f"{table.name} {'-.->' if column.nullable else '-->'} {target.name}"
        + ("" if target in tables else f"([{target.name}])")
        for table in tables
        for column in table.columns
        for target in (key.column.table for key in column.foreign_keys)
        if target.name != "changes"
    )
    return _SECTION.format(
        title=title,
        diagram="\n".join(f"    {line}" for line in [*(table.name for table in tables), *arrows]),
        columns="\n".join(f"| `{table.name}` | {', '.join(map(_described, table.columns))} |" for table in tables),
    )


def _described(column: sa.Column[object]) -> str:
    name = f"**`{column.name}`**" if column.primary_key else f"`{column.name}`{'?' if column.nullable else ''}"
    return name + "".join(f" → {key.column.table.name}" for key in column.foreign_keys)


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8")
