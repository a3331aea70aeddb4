import pytest


@pytest.mark.parametrize(
    ("query", "is_noted"),
    [
        ("select avg(confidence) from current_scores", True),
        ("select count(*) from SCORES", True),
        ("select event from score_history limit 1", True),
        ("select count(*) as scored from event_triggers where event <> 'score'", False),
        ("select n_scored from score_runs", False),
    ],
)
def test_a_query_says_that_the_training_is_simulated_just_when_it_reads_scores(sky, caplog, query, is_noted):
    sky.sql(query)
    assert caplog.text.count("simulated training data") == is_noted
