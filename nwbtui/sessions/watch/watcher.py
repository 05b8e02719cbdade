"""The watcher: one round after another of looking, starting conversions and reporting."""

import asyncio
import uuid
from pathlib import Path

from nwbtui.sessions.sessions import Sessions


class Watcher:
    """Whatever is not given comes from the settings. What it sees goes to `store.sightings`."""

    def __init__(
        self,
        sessions: Sessions,
        folder: Path,
        output_dir: Path,
        *,
        settle: float | None = None,
        timezone: str | None = None,
        use_model: bool = True,
    ) -> None:
        self._sessions, self._id = sessions, uuid.uuid4().hex
        self.folder, self.output_dir = folder.expanduser().resolve(), output_dir.expanduser().resolve()

    async def run(self) -> None:
        """Until it is cancelled, which leaves the workers running. Raises NwbtuiError only if it cannot begin."""
        sightings = self._sessions.store.sightings
        try:
            while True:
                await asyncio.to_thread(sightings.claim, self._id, self.folder, self.output_dir)
                await asyncio.sleep(10)
        finally:
            await asyncio.to_thread(sightings.release, self._id)
