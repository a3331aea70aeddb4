"""Curate gravitational-wave catalogues in a database."""
