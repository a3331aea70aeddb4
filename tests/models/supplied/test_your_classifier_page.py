import pandas as pd

import gwcatdb
from tests.manual import run_examples


def test_the_page_on_your_own_classifier(cli, undrawn):
    run_examples("docs/training.md#your-own-classifier", cli)
    stored = gwcatdb.Catalogue().sql("select event, confidence from current_scores where model = 'mine'")
    both = stored.merge(pd.read_csv("run-log-odds.csv"), validate="1:1").sort_values("log_odds")
    assert len(both) == len(pd.read_csv("run.csv"))
    assert both["confidence"].is_monotonic_increasing
    assert both["confidence"].iloc[0] < 0.5 < both["confidence"].iloc[-1]
    assert gwcatdb.verify("with-mine.zip").supplied == ("mine@1",)
