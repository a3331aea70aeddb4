"""A classifier that runs elsewhere: its tables of log-odds become a model version, and score runs."""
