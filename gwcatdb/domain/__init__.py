"""The vocabulary: pipelines, units, names, observing runs, coverage, frames and errors."""
