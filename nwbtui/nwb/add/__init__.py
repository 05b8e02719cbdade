"""Puts sources into a finished NWB file, with no need of the raw recording."""
