"""Thin commands over the API. Each imports what it needs once its arguments are parsed."""
