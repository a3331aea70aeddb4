"""The `followup` commands. Reading their results back needs no optional library."""
