"""A study as a whole: the overview of its sessions, and the learning of its recipe."""
