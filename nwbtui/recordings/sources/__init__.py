"""Readers of all that a session holds beside its raw recording: tables, logs, sortings, video."""
