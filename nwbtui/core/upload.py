"""An upload to DANDI: what was asked, and how it stands. Every front gives and shows these."""

from typing import Literal

from pydantic import Field

from nwbtui.core.errors import FAILED, NEEDS_A_PERSON
from nwbtui.core.progress import Progress
from nwbtui.core.public_json import Failure, Shape
from nwbtui.core.text import count, size_text

License = Literal["CC-BY-4.0", "CC0-1.0"]
AssetState = Literal["planned", "refused", "sending", "sent", "replaced", "already_there", "failed"]
UploadState = Literal["dry_run", "unconfirmed", "queued", "running", "finished", "failed", "cancelled"]


class UploadRequest(Shape):
    """It goes either to the `dandiset` of that number, or to a new one with the title `create`."""

    paths: list[str]
    dandiset: str | None = None
    create: str | None = None
    description: str | None = None
    license: License | None = None
    embargo: bool = False
    instance: str | None = None
    replace: bool = False
    dry_run: bool = False


class Draft(Shape):
    """What a new dandiset's page is to say. All but the title and the licence comes from the files."""

    title: str
    description: str
    people: list[str]
    keywords: list[str]
    species: list[str]
    publications: list[str]
    license: License | None
    embargo: bool

    @property
    def lines(self) -> list[str]:
        told = {
            "Description": [" ".join(self.description.split())],
            "People": self.people,
            "Keywords": self.keywords,
        }
        return [f"{label}: {'; '.join(texts)}" for label, texts in told.items() if texts]


class UploadAsset(Shape):
    """`path` is its place in the dandiset. A video `belongs_to` an NWB file, and has the `sha256` noted there."""

    source: str
    path: str
    size_bytes: int
    state: AssetState = "planned"
    digest: str | None = None
    digest_matches: bool | None = None
    belongs_to: str | None = None
    sha256: str | None = None
    problems: list[str] = []

    @property
    def is_there(self) -> bool:
        return self.state in ("sent", "replaced", "already_there")


class Upload(Shape):
    """`upload_id` stands for these files and this destination, so giving it back confirms just those."""

    upload_id: str
    state: UploadState
    instance: str
    destination: str
    dandiset: str | None = None
    dandiset_url: str | None = None
    draft: Draft | None = None
    replace: bool = False
    assets: list[UploadAsset]
    warnings: list[str] = []
    progress: Progress | None = None
    error: Failure | None = Field(default=None, exclude_if=lambda failure: failure is None)

    @property
    def busy(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def question(self) -> str:
        size = size_text(sum(asset.size_bytes for asset in self.assets))
        public = "" if self.draft else " Unless it is embargoed, anyone can then download them."
        return f"Send {count(len(self.assets), 'file')} ({size}) to {self.destination}?{public}"

    @property
    def summary(self) -> str:
        if self.state == "dry_run":
            fit = sum(asset.state == "planned" for asset in self.assets)
            return f"This was a dry run, and nothing was sent. {fit} of {count(len(self.assets), 'file')} would go."
        there = sum(asset.is_there for asset in self.assets)
        if not there:
            return "No file has reached the dandiset." if self.dandiset_url else "Nothing was sent."
        files = count(len(self.assets), "file")
        return f"The archive has {there} of {files}, with matching digests: {self.dandiset_url}"

    @property
    def exit_status(self) -> int:
        states = {asset.state for asset in self.assets}
        if self.error or "failed" in states:
            return self.error.exit_status if self.error else FAILED
        return NEEDS_A_PERSON if self.state == "unconfirmed" or "refused" in states else 0
