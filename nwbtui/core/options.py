"""What can be chosen about a conversion. Every front gives these, and a session keeps them."""

import json
import os
from pathlib import Path
from typing import Self

from nwbtui.core.outputs import ending_of
from nwbtui.core.public_json import Shape
from nwbtui.core.settings import Preset, Settings

# Answers on how to read the recording, as against metadata, have fields that begin so.
READER = "reader."


class Options(Shape):
    """None means that nobody has said. A flag comes first, then what the session kept, then the settings.

    The switches are those of the latest request. A `watched` session replaces its own files when the
    recording has grown.
    """

    timezone: str | None = None
    sheet: str | None = None
    recipe: str | None = None
    compression: Preset | None = None
    overwrite: bool = False
    watched: bool = False
    use_model: bool = True
    zarr: bool = False
    preview: bool = False

    @property
    def ending(self) -> str:
        """Of a preview's or a Zarr output's name. A session's name has it too, which keeps the three apart."""
        return ending_of(self.zarr, self.preview)

    @property
    def options(self) -> "Options":
        """These alone, of a request or a session."""
        return Options(**self.model_dump(include=set(Options.model_fields)))

    def merge(self, request: "Options", settings: Settings) -> None:
        """The zone is kept from the first, so that a later change of the setting moves no start time."""
        for name, value in request.options:
            if value is not None:
                setattr(self, name, value)
        self.timezone = self.timezone or settings.timezone

    def preset(self, settings: Settings) -> Preset:
        """The setting is not kept, so that --overwrite packs a file as the settings now say."""
        return self.compression or settings.compression


class Conversion(Options):
    """A request to convert the recording at `path`. `values` are metadata and answers, as people type them.

    The receipt covers `path`, if that is a folder. For a recording that a scan found, `scanned` is the folder
    that was searched. A session that is `resumed` gives the `folder` that it covered. `unfinished` are the
    recipe's sources that a watcher sees are still being written.
    """

    path: Path
    output_dir: Path
    values: dict[str, str] = {}
    scanned: Path | None = None
    folder: Path | None = None
    resumed: bool = False
    unfinished: list[Path] = []

    def to_json(self, indent: int | None = None) -> str:
        return json.dumps(self.model_dump(), indent=indent, default=os.fspath)

    def of(self, path: Path) -> Self:
        """The same request for another recording."""
        return self.model_copy(update={"path": path})
