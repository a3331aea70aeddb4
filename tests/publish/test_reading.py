"""A report reads no more than it needs."""

import re
from collections import Counter
from pathlib import Path

import pytest
import sqlalchemy as sa

from gwcatdb.analysis.explain.revision import answer
from gwcatdb.publish.options import ReportOptions
from gwcatdb.publish.report import load_report
from gwcatdb.publish.site.event_content import load_events
from gwcatdb.publish.site.event_page import event_files
from gwcatdb.publish.site.explanations import Explained, site_questions
from gwcatdb.publish.site.site import Site

pytestmark = pytest.mark.usefixtures("no_figures", "tex_and_csv_only")


def test_a_report_reads_each_run_of_scores_once(followed):
    reads = Counter()

    def count(_connection, _cursor, statement, parameters, *_):
        if "FROM scores" in statement and "scores.score_run_id =" in statement:
            reads[parameters[0]] += 1

    sa.event.listen(sa.Engine, "before_cursor_execute", count)
    try:
        followed.report(["spring", "winter"], out="out", fdr=0.1)
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", count)
    runs = followed.sql("SELECT DISTINCT score_run_id FROM current_scores WHERE release IN ('spring', 'winter')")
    assert len(runs) == 8
    assert reads == dict.fromkeys(runs["score_run_id"], 1)


def test_one_events_page_is_drawn_without_the_rest_of_the_site(followed):
    followed.report("spring", out="out", tables="flagged")
    report = load_report(followed.database, ["spring"], ReportOptions())
    [table], [row, *_] = report.candidate_tables, report.listed_events

    with followed.database.reading() as connection:
        [event] = load_events(connection, report, table.rows([row["candidate_id"]])).values()
    questions = site_questions(followed.database, report.registry, table, [row["candidate_id"]])
    explained = Explained([row["candidate_id"]], map(answer, questions))
    [(path, page)] = event_files(Site.of(report, [event]), event, explained).items()

    assert "What decided the scores" in page
    # Which way a contribution of nothing leans is in the last bits of a sum over all the rows that are explained.
    alone, in_site = (
        re.sub(r'(for|against)(" style="--size: 0%">).0.00', r"\2", text)
        for text in (page, Path("out", path).read_text())
    )
    assert alone == in_site
