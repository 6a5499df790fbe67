"""From a command line, or an entry of a launch.json, to a launch entry of the spec."""
