import pytest


@pytest.mark.parametrize(
    ("query", "is_noted"),
    [
        ("select avg(confidence) from current_scores", True),
        ("select * from SCORES limit 1", True),
        ("select COMBINED_P_ASTRO as p from catalogue", True),
        ("select event from catalogue where listed_as = 'up'", True),
        ("select count(*) from current_scores", False),
        ("select event, best_p_astro from catalogue", False),
        ("select count(*) as scored from event_triggers where event <> 'score'", False),
        ("select n_scored from score_runs", False),
    ],
)
def test_a_query_says_that_the_training_is_simulated_just_when_it_names_a_score(sky, caplog, query, is_noted):
    sky.sql(query)
    assert caplog.text.count("simulated training data") == is_noted


def test_the_log_since_a_change_or_a_time(sky, cli):
    log = sky.log()
    changes, time = log["change"].tolist(), log["recorded_at"][2]
    assert sky.log(since=3)["change"].tolist() == sky.log(since=time)["change"].tolist() == changes[3:]
    assert 3 in sky.log(since=f"{time:%Y-%m-%d %H:%M:%S}")["change"].tolist()
    assert sky.log(since="2000-01-01")["change"].tolist() == changes
    assert sky.log(since="9999-01-01").empty
    printed = cli("--db", sky.database, "log", "--since", "2", "--as-of", "4", "--format", "csv").out
    assert [line.split(",")[0] for line in printed.splitlines()] == ["change", "3", "4"]
    assert "--since takes a change's number or a time" in cli("--db", sky.database, "log", "--since", "then").err
