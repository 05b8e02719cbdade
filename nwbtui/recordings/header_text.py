"""Headers that are text, read within a size limit."""

from pathlib import Path

from nwbtui.core.decode import decode
from nwbtui.core.errors import malformed, unreadable
from nwbtui.core.text import size_text

MOST_HEADER_BYTES = 32_000_000  # sixteen Neuropixels probes need about 4 MB


def read_header_text(path: Path) -> str:
    try:
        if path.exists() and not path.is_file():
            raise malformed(path, "it is not a file")
        if path.stat().st_size > MOST_HEADER_BYTES:
            raise malformed(path, f"it is over {size_text(MOST_HEADER_BYTES)}, which is more than rigs write")
        content = path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from None
    return decode(content).text
