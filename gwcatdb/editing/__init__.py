"""An editor's decisions: `review`, `rename` and `retract`."""
