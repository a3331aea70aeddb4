"""Downloading: published releases for `fetch`, and open strain for `followup spectrogram --download`."""
