"""Changing the metadata of a finished file, through a journal."""
