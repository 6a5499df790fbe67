"""The probes of the built-in checks, and their sample programs. They are copied into a check's container."""
