"""The course of one upload: check every file, make the dandiset if asked, send, and compare the digests."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from nwbtui.agents.progress import Meter
from nwbtui.core.errors import FAILED, NwbtuiError
from nwbtui.core.outputs import stamp_of
from nwbtui.core.sent import Sent, SentRecord, note_sent
from nwbtui.core.upload import Upload, UploadAsset
from nwbtui.dandi.archive import ETAG, Archive, Held
from nwbtui.dandi.instances import instance_named
from nwbtui.dandi.library import examine
from nwbtui.dandi.names import Asset, read_asset
from nwbtui.dandi.parts import Blob, digest_differs
from nwbtui.nwb.check.checksums import read_manifest
from nwbtui.nwb.check.verify import array_problems
from nwbtui.nwb.edit.fields import read_values
from nwbtui.nwb.view.stored import reading

# These cost one file. Any other fault would meet the next file too, and so ends the upload.
_OF_ONE_FILE = ("unreadable", "damaged_nwb", "file_changed", "digest_differs", "video_differs")


class Transfer:
    """Changes `upload` as it goes, and calls `save` after each change."""

    def __init__(self, upload: Upload, folder: Path, meter: Meter, save: Callable[[], None]) -> None:
        self._upload, self._folder, self._meter, self._save = upload, folder, meter, save
        self._archive = Archive(instance_named(upload.instance), upload.dandiset)
        self._metadata: dict[str, dict[str, Any]] = {}
        self._stamps: dict[str, str] = {}

    def run(self) -> None:
        upload, archive = self._upload, self._archive
        files = [asset for asset in upload.assets if not asset.belongs_to]
        with archive.explained():
            self._each(files, self._check)
            if not upload.dandiset and any(file.state == "planned" for file in files) and upload.draft:
                archive.create(upload.draft)
                upload.dandiset = archive.number
                self._save()
                archive.credit(upload.draft.people)
            upload.dandiset_url = archive.url if upload.dandiset else None
            self._each(files, self._send)

    def _each(self, files: list[UploadAsset], step: Callable[[UploadAsset, list[UploadAsset]], None]) -> None:
        for file in files:
            if file.state == "planned":
                videos = [asset for asset in self._upload.assets if asset.belongs_to == file.source]
                try:
                    step(file, videos)
                except NwbtuiError as error:
                    if error.failure.code not in _OF_ONE_FILE:
                        raise
                    for asset in (file, *(video for video in videos if video.state == "sending")):
                        asset.state, asset.problems = "failed", [str(error), *error.failure.remedies[:1]]
                self._save()

    def _record(self, file: UploadAsset) -> Sent | None:
        return SentRecord.read(Path(file.source)).at(self._archive.instance.api, self._archive.number)

    def _note(self, file: UploadAsset, sent: Sent) -> None:
        try:
            note_sent(Path(file.source), sent)
        except NwbtuiError as error:
            self._upload.warnings.append(f"{error} So nwbtui cannot tell later that {file.source} was sent.")

    def _check(self, file: UploadAsset, videos: list[UploadAsset]) -> None:
        self._meter.enter("validating", 0)
        assets, sent = (file, *videos), self._record(file)
        if sent and sent.path == file.path and sent.holds(Path(file.source)):
            held = {
                asset.path: each.digest for asset in assets if (each := self._archive.held_at(asset.path))
            }
            if held == sent.digests:
                for asset in assets:
                    asset.state, asset.digest, asset.digest_matches = "already_there", held[asset.path], True
                return
            # It has gone from the archive or changed there. What is left of it can still be replaced.
            self._note(file, sent.model_copy(update={"stamps": {}}))
        for asset in assets:
            self._stamps[asset.source] = stamp_of(Path(asset.source))
            self._metadata[asset.path] = examine(asset)
        if file.state == "planned" and any(video.state == "refused" for video in videos):
            file.state, file.problems = "refused", ["DANDI refuses one of its videos."]

    def _send(self, file: UploadAsset, videos: list[UploadAsset]) -> None:
        path, archive = Path(file.source), self._archive
        read = read_asset(path)
        with reading(path) as opened:
            start = str(read_values(opened).get("session_start_time"))
        sent, earlier = self._record(file), None
        if sent and (sent.object_id == read.object_id or (sent.subject, sent.start) == (read.subject, start)):
            held = archive.held_at(sent.path)
            earlier = held if held and held.digest == sent.digests[sent.path] else None
        blob, there = self._blob(file), archive.held_at(file.path)
        if there and there != earlier and there.digest != blob.digest and not self._upload.replace:
            file.state = "refused"
            file.problems = [
                f"The dandiset has a different file at {file.path}, and nwbtui has no record that it is an earlier "
                "form of this one. If it is, upload with --replace. If not, give this one another session_id."
            ]
            return
        if not blob.begun:
            self._require_sound(path)
        for video in videos:
            its = self._blob(video)
            if its.sha256 != video.sha256:
                message = f"The video {video.source} does not match its checksum in {path.name}."
                raise NwbtuiError("video_differs", message, ["Put the right video back."], FAILED)
            self._put(video, its, archive.held_at(video.path))
        self._put(file, blob, there or earlier)
        assets = (file, *videos)
        now = Sent(
            api=archive.instance.api,
            dandiset=archive.number,
            path=file.path,
            digests={asset.path: str(asset.digest) for asset in assets},
            lasting=archive.instance.lasting,
            stamps={
                Path(asset.source).relative_to(path.parent).as_posix(): self._stamps[asset.source]
                for asset in assets
            },
            subject=read.subject,
            start=start,
            object_id=read.object_id,
        )
        self._note(file, now)
        self._warn_of_others(file, read, [*sent.digests] if sent and earlier else [])

    def _require_sound(self, path: Path) -> None:
        """The archive's digest would match a damaged file just as well, which might then replace a sound one."""
        with reading(path) as opened:
            arrays = manifest.arrays if (manifest := read_manifest(opened)) else {}
            self._meter.enter("verifying", sum(opened[name].nbytes for name in arrays if name in opened))
            for name, sums in arrays.items():
                if problems := array_problems(opened, name, sums, advance=self._meter.advance):
                    remedies = ["Keep the original recording, and convert it again with --overwrite."]
                    raise NwbtuiError("damaged_nwb", f"In {path}, {problems[0]}", remedies, FAILED)

    def _warn_of_others(self, file: UploadAsset, read: Asset, before: list[str]) -> None:
        """nwbtui deletes nothing: another file may link to the same video, and a session may have several files."""
        archive, ours = self._archive, {asset.path for asset in self._upload.assets}
        left = [path for path in before if path not in ours and archive.held_at(path)]
        self._upload.warnings += [
            f"{path} is left in the dandiset from an earlier form of {file.source}. "
            "Remove it on the dandiset's page if no other file needs it."
            for path in left
        ]
        self._upload.warnings += [
            f"{held.path} in the dandiset has the same subject and session as {file.source}. "
            "If it is an earlier conversion, remove it on the dandiset's page."
            for held in (archive.held_under(f"{read.stem}_") if file.state == "sent" else ())
            if held.path not in {*ours, *left}
        ]

    def _blob(self, asset: UploadAsset) -> Blob:
        self._require_unchanged(asset)
        asset.state, asset.size_bytes = "sending", self._metadata[asset.path]["contentSize"]
        self._save()
        stamp = self._stamps[asset.source]
        return Blob(self._archive, Path(asset.source), asset.size_bytes, stamp, self._folder, self._meter)

    def _put(self, asset: UploadAsset, blob: Blob, earlier: Held | None) -> None:
        asset.digest = blob.digest
        same = earlier and (earlier.path, earlier.digest) == (asset.path, blob.digest)
        try:
            if not same:
                blob_id = blob.send()
                self._require_unchanged(asset)
                self._archive.put(
                    {**self._metadata[asset.path], "digest": {ETAG: blob.digest}}, blob_id, earlier
                )
                blob.forget()
            held = self._archive.held_at(asset.path)
            if not (held and held.digest == blob.digest):
                raise digest_differs(Path(asset.source))
        except NwbtuiError as error:
            if error.failure.code == "digest_differs":
                self._require_unchanged(asset)
                asset.digest_matches = False
            raise
        asset.state = "already_there" if same else "replaced" if earlier else "sent"
        asset.digest_matches = True
        self._save()

    def _require_unchanged(self, asset: UploadAsset) -> None:
        if stamp_of(Path(asset.source)) != self._stamps[asset.source]:
            message = f"{asset.source} changed after it was checked."
            raise NwbtuiError(
                "file_changed", message, ["Upload it again when the work on it is done."], FAILED
            )
