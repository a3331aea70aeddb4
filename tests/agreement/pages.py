"""Reading the files that a report writes."""

import html
import json
import re

import pandas as pd

from tests.agreement.awkward import records


def csv_rows(path):
    return records(pd.read_csv(path))


def site_candidates(folder):
    """The rows of the site's table of all candidates. A figure is its value, its printed form and its bound."""
    page = (folder / "candidates.html").read_text(encoding="utf-8")
    columns = json.loads(re.search(r'<script[^>]* id="data">(.*?)</script>', page, re.DOTALL)[1])["columns"]
    rows = range(len(columns["candidate"]["values"]))
    return [{name: _list_cell(column, row) for name, column in columns.items()} for row in rows]


def _list_cell(column, row):
    value = column["levels"][column["codes"][row]] if "codes" in column else column["values"][row]
    is_figure = "texts" in column and value is not None
    return [value, column["texts"][row], column["bounds"].get(str(row))] if is_figure else value


def page_table(path, label):
    """The rows of a page's table with this label, as text by heading. A dash is None, and no table has no rows."""
    found = re.search(rf'aria-label="{label}"><table.*?</table>', path.read_text(encoding="utf-8"), re.DOTALL)
    if not found:
        return []
    headings, *rows = (
        [_text(cell) for cell in re.findall(r"<t[hd]\b[^>]*>(.*?)</t[hd]>", row, re.DOTALL)]
        for row in re.findall(r"<tr\b.*?</tr>", found[0], re.DOTALL)
    )
    return [dict(zip(headings, row, strict=True)) for row in rows]


def _text(cell):
    text = html.unescape(re.sub(r"<[^>]*>", "", cell.replace("<br>", " "))).strip()
    return None if text == "\N{EN DASH}" else text


def bound_and_value(text):
    """Such as (">", 0.9) from ">0.900"."""
    if text is None:
        return None, None
    return text[0] if text[0] in "<>" else None, float(text.strip("<>*"))
