"""What decided a score: each input's part in a classifier's log-odds, or each topic's in those of `combined`."""
