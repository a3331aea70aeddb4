"""From a delivery of triggers to a stored revision."""
