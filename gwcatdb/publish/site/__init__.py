"""A static site that works from a folder, offline."""
