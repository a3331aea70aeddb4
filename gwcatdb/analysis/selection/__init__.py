"""`select`: a list with a stated share of noise."""
