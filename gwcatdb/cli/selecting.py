"""Commands that select at a stated purity, and check for drift."""

COMMANDS = ()
