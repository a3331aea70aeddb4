"""The tables, figures and pages of `evaluate`, `compare` and `explain`."""
