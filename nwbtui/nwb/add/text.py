"""A source's header or settings, kept as text beside those of the acquisition software."""

from nwbtui.core.text import printable
from nwbtui.nwb.add.target import Target
from nwbtui.nwb.write.contents import legal_name, unique
from nwbtui.recordings.sources.model import Text


def write_text(text: Text, target: Target) -> None:
    target.nwbfile.add_scratch(
        text.text.replace("\0", "\ufffd").encode(errors="replace").decode(),
        name=unique(legal_name(text.name), target.nwbfile.scratch),
        description=f"The text of {printable(text.name)}.",
    )
