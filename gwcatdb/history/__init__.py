"""What the catalogue has said, what changed, and why."""
