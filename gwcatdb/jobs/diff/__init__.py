"""Diff: what changed between two revisions or two model versions, and why."""
