"""The study: the home screen, with a row for each session."""
