"""Validation studies."""
