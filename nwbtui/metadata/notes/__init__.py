"""Finding and reading the notes that a lab keeps with a recording."""

from nwbtui.metadata.notes.about import About
from nwbtui.metadata.notes.files import read_notes
from nwbtui.metadata.notes.finding import find_notes
from nwbtui.metadata.notes.parsing import text_of

__all__ = ["About", "find_notes", "read_notes", "text_of"]
