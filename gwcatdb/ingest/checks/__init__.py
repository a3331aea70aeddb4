"""Mistakes in a set of triggers that no single row shows."""
