"""Finished files, laid out and described as DANDI wants them."""
