"""The container engine. No other package imports its client libraries or runs its programs."""
