"""Freezes: one file that holds a report's numbers, and all that is needed to compute them again."""
