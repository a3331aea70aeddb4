"""The verbs. Each computes first, then writes in one short transaction."""
