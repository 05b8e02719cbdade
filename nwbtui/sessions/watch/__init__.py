"""Converting the recordings in a folder as they finish."""

from nwbtui.sessions.watch.watcher import Watcher

__all__ = ["Watcher"]
