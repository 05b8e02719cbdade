"""Finding and reading the notes that a lab keeps with a recording."""

from nwbtui.metadata.notes.files import read_notes
from nwbtui.metadata.notes.finding import find_notes

__all__ = ["find_notes", "read_notes"]
