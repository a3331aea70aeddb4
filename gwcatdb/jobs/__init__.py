"""A function for each command.

One that writes computes first, and then stores in one short transaction. A command that has several steps, such as
`curate`, `refresh` or `fetch`, has a transaction for each.
"""
