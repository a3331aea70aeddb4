"""A function for each command. One that writes computes first, and then stores in one short transaction."""
