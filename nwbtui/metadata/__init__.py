"""Metadata from notes, headers and answers, each value with its source."""
