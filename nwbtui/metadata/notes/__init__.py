"""Finding and reading the notes that a lab keeps with a recording."""

from nwbtui.metadata.notes.about import About
from nwbtui.metadata.notes.by_suffix import text_of
from nwbtui.metadata.notes.files import read_notes
from nwbtui.metadata.notes.locate import find_notes

__all__ = ["About", "find_notes", "read_notes", "text_of"]
