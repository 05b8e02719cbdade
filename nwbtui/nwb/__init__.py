"""Writing, verifying, editing and validating NWB files."""
