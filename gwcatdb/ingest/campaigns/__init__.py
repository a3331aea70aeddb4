"""Campaigns of injections: how far their searches reach, and storing them."""
