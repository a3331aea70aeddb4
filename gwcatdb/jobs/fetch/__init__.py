"""Downloading: releases and their segments for `fetch`, and open strain for `followup spectrogram --download`."""
