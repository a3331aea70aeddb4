"""Downloading releases and their segments, for `fetch`."""
