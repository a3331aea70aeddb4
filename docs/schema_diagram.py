"""Writes schema.md from the tables. After changing one, run `python docs/schema_diagram.py`."""

from pathlib import Path

import sqlalchemy as sa

from gwcatdb.db.tables import metadata

PAGE = Path(__file__).with_name("schema.md")

_TEXT = """\
# Schema

`python docs/schema_diagram.py` writes this page. [SQL](sql.md) has queries, and [Database](database.md#views) the
views, which answer most questions.

An arrow leads from a table to one that it refers to, and is dashed where the reference may be null. References
to `changes`, the log, are left out: every `change_id` is one.

```mermaid
flowchart RL
{diagram}
```

Primary keys are in bold, and a column that may be null has a question mark.

| Table | Columns |
|---|---|
{columns}
"""


def page_text() -> str:
    tables = sorted(metadata.tables.values(), key=lambda table: table.name)
    arrows = dict.fromkeys(
        f"{table.name} {'-.->' if column.nullable else '-->'} {key.column.table.name}"
        for table in tables
        for column in table.columns
        for key in column.foreign_keys
        if key.column.table.name != "changes"
    )
    return _TEXT.format(
        diagram="\n".join(f"    {line}" for line in [*(table.name for table in tables), *arrows]),
        columns="\n".join(f"| `{table.name}` | {', '.join(map(_described, table.columns))} |" for table in tables),
    )


def _described(column: sa.Column[object]) -> str:
    name = f"**`{column.name}`**" if column.primary_key else f"`{column.name}`{'?' if column.nullable else ''}"
    return name + "".join(f" → {key.column.table.name}" for key in column.foreign_keys)


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8")
