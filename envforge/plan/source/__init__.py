"""Planning a framework's build from its source."""
