"""Mocks: their labels, their injections' times, and the built-in simulated ones."""
