"""Follow-up of events in the strain data."""
