"""Learning from a campaign: its signals, weighted to the sky, against the simulator's noise."""
