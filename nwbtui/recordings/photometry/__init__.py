"""Fibre photometry, as a session's main recording or as a source that joins another."""
