"""The formats that NeuroConv reads and nwbtui has no reader of its own for. NeuroConv is not imported here."""

from nwbtui.recordings.catalogue.install import install_command

__all__ = ["install_command"]
