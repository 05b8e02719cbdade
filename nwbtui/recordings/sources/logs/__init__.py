"""The logs that task controllers write."""
