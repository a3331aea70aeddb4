"""Commands with which editors record decisions and explain changes."""

COMMANDS = ()
