"""The table of candidates, what of it may be published, and `export` and `crossmatch`."""
