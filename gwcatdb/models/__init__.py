"""Training and scoring. Only this package knows what kinds of model there are."""
