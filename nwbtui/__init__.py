"""From a neurophysiology recording to a verified, DANDI-ready NWB file.

The commands and their JSON are the public interface. Every submodule is private.
"""

__version__ = "0.1.0"
