"""What belongs to this machine, not to a project: its settings, its engine and our state on it."""
