"""The appendix, through a real pdflatex."""

import re
import subprocess
from pathlib import Path

import pytest

from gwcatdb.domain.settings import STYLES
from gwcatdb.output.latex import escape
from gwcatdb.output.table import Field, Table
from gwcatdb.output.table_files import latex_table
from gwcatdb.publish.options import ReportOptions
from tests.publish.names import EARLY, MODEL, RELEASE
from tests.sky import N_SCORED
from tests.support import program

ALL = ["spring", "winter", "O1"]
pytestmark = pytest.mark.usefixtures("tex_and_csv_only")


def pdflatex(folder, name, *options):
    command = [program("pdflatex", "texlive-latex-base"), "-interaction=nonstopmode", "-halt-on-error", *options]
    return subprocess.run([*command, f"{name}.tex"], cwd=folder, capture_output=True, text=True, errors="replace")


def compiled(folder, name="appendix"):
    """The text of each page, without its white space, once the document is known to compile and to fit."""
    for options in (["-draftmode"], []):
        result = pdflatex(folder, name, *options)
        assert result.returncode == 0, result.stdout[-1500:]
    assert not re.findall("Overfull.*|.*undefined.*|Missing character.*", result.stdout)
    text = subprocess.check_output([program("pdftotext", "poppler-utils"), "-raw", f"{name}.pdf", "-"], cwd=folder)
    return [squeezed(page) for page in text.decode().split("\f")]


def squeezed(text):
    return "".join(text.split())


@pytest.mark.parametrize("style", STYLES)
def test_the_appendix_compiles_and_holds_every_row(followed, style):
    report = followed.report(ALL, out="out", site=False, style=style, fdr=0.1)
    text = "".join(compiled("out"))
    assert min(len(report.up_ranked), len(report.down_ranked)) > 1
    for row in [*report.up_ranked.itertuples(), *report.down_ranked.itertuples()]:
        printed = ReportOptions().show_p_astro(row.p_astro)
        assert re.search(rf"{row.candidate}[†‡]*{row.data}[GMPB]+[<\d].{{0,9}}{row.pipeline}{printed}", text)
    assert "firstscore" not in text.replace("firstscored", "")
    before, _, provenance = text.partition("Provenance.")
    assert ("@" in before, "lr@" in provenance, "0.000" in text) == (False, True, False)
    assert (before.count("notaprobability"), before.count("likelihoodratio")) == (1, 1)
    for words in ("simulated training data", "stable recipe", "false discovery rate", "Seen in one detector", "21.37"):
        assert squeezed(words) in text
    assert f"{EARLY}O1<0.001" in text
    assert re.search("<1.0×10.{0,25}>0.990", text)  # noqa: RUF001


@pytest.mark.parametrize("style", STYLES)
def test_text_stays_text_and_a_long_table_breaks_across_pages(awkward, style, no_figures):
    awkward.report(RELEASE, out="out", site=False, style=style, models=MODEL, split=True)
    pages = compiled("out")
    text = "".join(pages)
    row = squeezed(RELEASE) + "G347GstLAL"
    assert sum(row in page for page in pages) > 1
    assert text.count(row) == 70
    for words in (MODEL, '=1+1 "quoted" it\'s </script><img src=x> [a] -- Łódź ą \u03b1 ≥ [U+661F]', "note ends."):
        assert squeezed(words) in text


@pytest.mark.parametrize(
    ("style", "preamble"),
    [
        ("plain", r"\documentclass{article}\usepackage{longtable}"),
        ("revtex", r"\documentclass[twocolumn]{revtex4-2}\usepackage{longtable}"),
        ("aastex", r"\documentclass[twocolumn]{aastex631}"),
    ],
)
def test_an_author_inputs_a_table_and_cites_its_figures(followed, style, preamble, no_figures):
    down = followed.report("winter", out="out", site=False, style=style, tables="down-ranked").down_ranked
    first = down.iloc[0]
    cited = rf"(\gwcatdbDownRanked;\gwcatdb{{winter/scored}};\gwcatdb{{{first.candidate}/confidence/mlp}})"
    paper = preamble + r"\input{macros}\begin{document}" + cited + r"\par\input{down-ranked}\end{document}"
    Path("out/paper.tex").write_text(paper)
    text = "".join(compiled("out", "paper"))
    assert f"({len(down)};{N_SCORED['winter']};{first.confidence_mlp:.3f})" in text
    assert text.count("O3b") == len(down)
    assert text.count("simulatedtrainingdata") == 1

    Path("out/paper.tex").write_text(paper.replace(first.candidate, "GW200101_000000"))
    assert "There is no figure GW200101_000000/confidence/mlp" in pdflatex("out", "paper").stdout


def test_plain_tables_fit_the_narrow_text_of_a_default_article(followed, no_figures):
    names = ["down-ranked", "score-history", "posteriors"]
    followed.report(ALL, out="out", site=False, tables=names)
    followed.diff("lr@1", "xgboost@1", release="spring", out="out")
    tables = "".join(rf"\input{{{name}}}" for name in ("changes", *names, "provenance")) + latex_table(wide_table(6))
    for size in ("10pt", "12pt"):
        preamble = rf"\documentclass[{size}]{{article}}\usepackage{{longtable}}"
        Path(f"out/{size}.tex").write_text(rf"{preamble}\begin{{document}}{tables}\end{{document}}")
        assert "21.37" in "".join(compiled("out", size))


def compiled_tables(style, text):
    """The pages of a text in the class of that style's appendix."""
    preamble = {
        "plain": r"\documentclass[a4paper]{article}\usepackage[margin=2cm]{geometry}\usepackage{longtable}",
        "revtex": r"\documentclass{revtex4-2}\usepackage{longtable}\setlength{\maxdepth}{0pt}",
        "aastex": r"\documentclass{aastex631}\setlength{\maxdepth}{0pt}",
    }
    Path("paper.tex").write_text(rf"{preamble[style]}\pagestyle{{empty}}\begin{{document}}{text}\end{{document}}")
    return compiled(".", "paper")


def wide_table(n_numbers):
    """A list whose rows have a release, other releases, a review, a long note and this many numbers."""
    texts = {"Data": "O3a (GWTC-2.1)", "Also in": "GWTC-3.0, GWTC-4.0, 4-OGC", "Note": "x" * 90}
    numbers = {f"XGBoost{n}": 0.5 + n / 1000 for n in range(n_numbers)}
    fields = [Field(name, "", heading=name) for name in ("Candidate", *texts, "Review")]
    fields += [Field(name, "", float, name, decimals=3, group="Confidence") for name in numbers]
    rows = [{"Candidate": f"GW2001{n:02}_120000", **texts, **numbers} for n in range(1, 5)]
    rows[1]["Review"] = "accepted"
    return Table(f"wide{n_numbers}", "Title", "A caption that fills its lines. " * 9, fields, rows, ["A note. " * 30])


@pytest.mark.parametrize("style", STYLES)
def test_a_table_of_any_width_keeps_within_the_text_and_long_notes_break_across_pages(style):
    sizes, notes = (2, 4, 6, 9, 16), [f"({n}) {'A cause that takes some room. ' * 6}" for n in range(90)]
    noted = Table(
        "t", "Title", "Caption.", [Field(each, "", heading=each) for each in "ab"], [{"a": "y", "b": "z"}], notes
    )
    pages = compiled_tables(
        style, "Text.\n\n".join(["", *(latex_table(t, style) for t in [*map(wide_table, sizes), noted])])
    )
    text = "".join(pages)
    assert sum("Acause" in page for page in pages) > 1 and text.count("Acause") == 540
    assert [text.count(f"0.{500 + n}") for n in range(16)] == [4 * sum(size > n for size in sizes) for n in range(16)]
    assert (text.count("O3a(GWTC-2.1)"), text.count("x"), text.count("accepted")) == (20, 20 * 90 + 6, 5)
    assert "Review:accepted" in text and "ConfidenceXGBoost15:0.515" in text
    # LaTeX does not complain of a caption in the margins.
    words = subprocess.check_output(["pdftotext", "-bbox", "-l", "1", "paper.pdf", "-"], text=True)
    edges = [float(edge) for edge in re.findall(r'x(?:Min|Max)="([\d.]+)"', words)]
    assert max(edges) - min(edges) < (485 if style == "plain" else 515)


@pytest.mark.parametrize(("style", "room_pt"), [("revtex", range(90, 150, 4)), ("aastex", range(140, 230, 6))])
def test_a_table_that_ends_at_the_foot_of_a_page_leaves_nothing_on_the_next(style, room_pt):
    fields, rows = [Field(each, "", heading=each) for each in "ab"], [{"a": "Row", "b": "y" * 70}] * 3
    table = Table("t", "Title", "Caption.", fields, rows, ["Noted. " * 40])
    start = r"\clearpage Text.\par\vspace*{\dimexpr\textheight-%dpt}Text.\par"
    pages = compiled_tables(style, "".join(f"{start % room}\n{latex_table(table, style)}" for room in room_pt))[:-1]
    contents = {("Text" in page, page.count("Row"), "Noted" in page) for page in pages}
    assert contents == {(True, 3, True), (True, 0, False), (False, 3, True)}


def test_every_character_up_to_the_greek_compiles():
    characters = " ".join(escape(chr(code)) for code in [*range(0x250), *range(0x370, 0x400), *range(0x2010, 0x2040)])
    Path("all.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{characters}\end{{document}}", "utf-8")
    result = pdflatex(".", "all")
    assert result.returncode == 0, result.stdout[-1500:]
