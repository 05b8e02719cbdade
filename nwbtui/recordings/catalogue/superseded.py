"""The entries whose files a reader of nwbtui's own now takes, with the rest of their session.

Their names stand for that reader. NeuroConv opens such files only to verify what release 0.1.0 wrote.
"""

from nwbtui.recordings.catalogue.entry import Entry

_ENTRIES = {
    "axona": ("axona", "axona-lfp", "axona-position", "axona-units"),
    "blackrock": ("blackrock", "blackrock-sorting"),
    "neuralynx": ("neuralynx", "neuralynx-sorting", "neuralynx-position"),
    "neuroscope": ("neuroscope", "neuroscope-lfp", "neuroscope-sorting"),
    "plexon": ("plexon", "plexon-lfp", "plexon-sorting"),
}
SUPERSEDED = {name: reader for reader, names in _ENTRIES.items() for name in names}
# A conversion that gives one of these arguments of NeuroConv's is left to NeuroConv.
NEUROCONV_OPTIONS = {
    "exclude_shanks", "gain", "keep_mua_units", "nsx_override", "nsx_to_load", "stream_name", "xml_file_path",
}  # fmt: skip


def own_reader(entry: Entry | None) -> str | None:
    return SUPERSEDED.get(entry.name) if entry else None
