"""The commands that run several others in turn. Each step has a transaction of its own."""
