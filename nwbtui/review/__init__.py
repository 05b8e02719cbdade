"""A file's issues in plain words, and the fixes that clear them."""
