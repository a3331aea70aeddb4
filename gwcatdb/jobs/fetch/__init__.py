"""Downloading published releases. Nothing else in gwcatdb uses the network."""
