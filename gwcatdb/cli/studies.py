"""Commands that validate and explain models."""

COMMANDS = ()
