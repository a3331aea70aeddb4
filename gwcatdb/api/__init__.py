"""The Python interface: short methods and functions that call the jobs."""
