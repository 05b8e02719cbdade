"""A file's bytes, sent in parts. DANDI's client starts an interrupted file again, and this carries on."""

import contextlib
import hashlib
import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO, Literal

import requests

from nwbtui.agents.progress import Meter
from nwbtui.core.atomic_files import remove, write_whole
from nwbtui.core.errors import FAILED, NwbtuiError, unreadable
from nwbtui.core.public_json import Shape
from nwbtui.dandi.archive import AGAIN, ETAG, TIMEOUT_SECONDS, Archive, status_of
from nwbtui.dandi.library import PartGenerator, RESTFullAPIClient

BLOCK_BYTES = 2**18
PARTS_AT_ONCE = 4
TRIES = 3


class Checkpoint(Shape):
    """The digests of a file as it was at `stamp`, and the numbers of the parts that the archive has."""

    format_version: Literal[1] = 1
    stamp: str
    md5s: list[str]
    sha256: str
    upload_id: str = ""
    urls: dict[int, str] = {}
    done: list[int] = []


class _Lapsed(Exception):
    """The links to the parts have expired, or the archive has dropped the upload. It gives no new links."""


def digest_differs(path: Path) -> NwbtuiError:
    message = f"The archive's digest of {path} is not ours, so the file does not count as sent."
    return NwbtuiError(
        "digest_differs", message, ["Check it with `nwbtui verify`, and upload it again."], FAILED
    )


class _Body:
    """One part, read as it is sent, so that the meter can slow it, hold it or stop it."""

    def __init__(self, file: BinaryIO, offset: int, size: int, meter: Meter) -> None:
        self._file, self._offset, self._size, self._meter, self._at = file, offset, size, meter, 0

    def __len__(self) -> int:
        return self._size

    def tell(self) -> int:
        return self._at

    def seek(self, at: int, whence: int = os.SEEK_SET) -> None:
        at += self._size if whence == os.SEEK_END else 0
        self._meter.skip(at - self._at)
        self._at = at

    def read(self, wanted: int = -1) -> bytes:
        try:
            self._file.seek(self._offset + self._at)
            block = self._file.read(min(BLOCK_BYTES, self._size - self._at))
            if not block and self._at < self._size:
                raise OSError("it has become shorter")
        except OSError as error:
            raise unreadable(self._file.name, error) from None
        self._at += len(block)
        self._meter.advance(len(block))
        return block


class Blob:
    def __init__(
        self, archive: Archive, path: Path, size: int, stamp: str, folder: Path, meter: Meter
    ) -> None:
        """Reads the whole file for its digest, unless an earlier try left that in `folder`."""
        self._archive, self._path, self._size, self._meter = archive, path, size, meter
        self._parts = list(PartGenerator.for_file_size(size))
        self._lock = threading.Lock()
        name = hashlib.sha256(os.fsencode(f"{archive.url}\0{path}")).hexdigest()[:24]
        self._saved = folder / f"{name}.checkpoint"
        with contextlib.suppress(OSError, ValueError):
            self._state = Checkpoint.from_json(self._saved.read_bytes())
            if self._state.stamp == stamp:
                return
        self._state = self._read(stamp)

    @property
    def digest(self) -> str:
        joined = bytes.fromhex("".join(self._state.md5s))
        return f"{hashlib.md5(joined, usedforsecurity=False).hexdigest()}-{len(self._parts)}"

    @property
    def sha256(self) -> str:
        return self._state.sha256

    @property
    def begun(self) -> bool:
        return bool(self._state.upload_id)

    def send(self) -> str:
        """Gives the id under which the archive keeps these bytes."""
        for _ in range(TRIES):
            if not self._state.upload_id and (known := self._begin()):
                return known
            try:
                self._send_parts()
                return self._join()
            except _Lapsed:
                self._state.upload_id = ""
                self._save()
        message = f"The archive's storage refused the parts of {self._path} {TRIES} times."
        raise NwbtuiError(
            "dandi_error", message, ["Check that no proxy or firewall is in the way.", AGAIN], FAILED
        )

    def forget(self) -> None:
        remove(self._saved)

    def _open(self) -> BinaryIO:
        try:
            return self._path.open("rb")
        except OSError as error:
            raise unreadable(self._path, error) from None

    def _read(self, stamp: str) -> Checkpoint:
        self._meter.enter("reading", self._size)
        whole, md5s = hashlib.sha256(), []
        with self._open() as file:
            for part in self._parts:
                md5 = hashlib.md5(usedforsecurity=False)
                body = _Body(file, part.offset, part.size, self._meter)
                while block := body.read():
                    md5.update(block)
                    whole.update(block)
                md5s.append(md5.hexdigest())
        return Checkpoint(stamp=stamp, md5s=md5s, sha256=whole.hexdigest())

    def _save(self) -> None:
        write_whole(self._saved, self._state.to_json().encode())

    def _begin(self) -> str | None:
        """Gives an id if the archive has these very bytes already."""
        digest = {"algorithm": ETAG, "value": self.digest}
        body = {"contentSize": self._size, "digest": digest, "dandiset": self._archive.number}
        try:
            reply = self._archive.client.post("/uploads/initialize/", json=body)
        except requests.HTTPError as error:
            if error.response is None or status_of(error) != 409:
                raise
            return str(error.response.headers["Location"])
        self._state.upload_id, self._state.done = reply["upload_id"], []
        self._state.urls = {part["part_number"]: part["upload_url"] for part in reply["parts"]}
        self._save()
        return None

    def _send_parts(self) -> None:
        due = [part for part in self._parts if part.number not in self._state.done]
        self._meter.enter("sending", self._size)
        self._meter.skip(self._size - sum(part.size for part in due))
        with ThreadPoolExecutor(PARTS_AT_ONCE) as threads:
            list(threads.map(self._send_part, due))

    def _send_part(self, part: Any) -> None:
        with self._open() as file:
            body = _Body(file, part.offset, part.size, self._meter)
            for _ in range(TRIES):
                body.seek(0)
                reply = _to_storage("PUT", self._state.urls[part.number], body)
                if reply.headers.get("ETag", "").strip('"') == self._state.md5s[part.number - 1]:
                    with self._lock:
                        self._state.done.append(part.number)
                        self._save()
                    return
        self.forget()
        raise digest_differs(self._path)

    def _join(self) -> str:
        self._meter.enter("verifying")
        client, upload = self._archive.client, f"/uploads/{self._state.upload_id}"
        parts = [
            {"part_number": part.number, "size": part.size, "etag": md5}
            for part, md5 in zip(self._parts, self._state.md5s, strict=True)
        ]
        joined = False
        try:
            reply = client.post(f"{upload}/complete/", json={"parts": parts})
            # An earlier try may have joined them, and been stopped before it could say so.
            with contextlib.suppress(_Lapsed):
                _to_storage("POST", reply["complete_url"], reply["body"])
                joined = True
            return str(client.post(f"{upload}/validate/")["blob_id"])
        except requests.HTTPError as error:
            if status_of(error) == 400 and joined:
                self.forget()
                raise digest_differs(self._path) from None
            if status_of(error) in (400, 404, 409):
                raise _Lapsed from None
            raise


def _to_storage(method: str, url: str, body: object) -> Any:
    """With a client of its own, which does not have the key."""
    try:
        with RESTFullAPIClient(url) as storage:
            reply = storage.request(
                method, url, data=body, json_resp=False, timeout=TIMEOUT_SECONDS, retry_if=_cut_short
            )
    except requests.HTTPError as error:
        if error.response is None or _cut_short(error.response):
            raise requests.ConnectionError from None
        if status_of(error) in (400, 403, 404):
            raise _Lapsed from None
        raise
    # Joining takes so long that the storage says 200 first, and only then whether it worked.
    if _error_code(reply):
        raise requests.ConnectionError
    return reply


def _error_code(reply: requests.Response) -> str | None:
    return found[1] if (found := re.search(r"<Code>(\w+)</Code>", reply.text)) else None


def _cut_short(reply: requests.Response) -> bool:
    """The storage drops a part that stands still for some seconds, as one does in a pause. The other parts stay."""
    return reply.status_code == 408 or _error_code(reply) in ("RequestTimeout", "IncompleteBody")
