"""Converting the recordings in a folder as they finish."""

from nwbtui.watch.watcher import Watcher

__all__ = ["Watcher"]
