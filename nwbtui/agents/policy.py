"""What the agents may touch. A server passes in a narrower policy than this one, which allows everything."""

from pathlib import Path

from nwbtui.agents.requests import Heard, Open
from nwbtui.core.session import Session
from nwbtui.recordings.scan import Found, find_one


class Policy:
    """Each method raises NwbtuiError to refuse."""

    def allows(self, path: Path | str) -> bool:
        """Notes and offers that are not allowed are left out."""
        return True

    def checked_request(self, request: Open) -> Open:
        return request

    def find(self, path: Path, options: dict[str, str]) -> Found:
        return find_one(path, options)

    def check_recording(self, found: Found, options: dict[str, str]) -> None:
        """Before its headers are read."""

    def check_sources(self, folder: Path) -> None:
        """Before a recipe's sources are read from a session's folder."""

    def checked_turn(self, session: Session, heard: Heard) -> Heard:
        """After a line of chat. A refusal takes the whole turn back."""
        return heard

    def check_start(self, session: Session) -> None:
        """Before a worker is started."""
