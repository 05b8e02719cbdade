"""Verifying a file against its checksums and source, and validating it for DANDI."""
