"""A module for each command, which passes its arguments to the Python interface and prints the result."""
