"""`explain`: what decided a score."""
