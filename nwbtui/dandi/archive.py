"""An archive's dandisets and assets, through DANDI's client, with its faults in plain words."""

import contextlib
import logging
from collections.abc import Iterator
from typing import Any, NamedTuple

import requests

from nwbtui.core.errors import FAILED, NwbtuiError
from nwbtui.core.text import printable
from nwbtui.core.upload import Draft
from nwbtui.dandi.instances import Instance
from nwbtui.dandi.library import CliVersionError, DandiAPIClient, DandiInstance, SchemaVersionError

ETAG = "dandi:dandi-etag"
# To connect, and to hear anything. Joining the parts of a large file takes minutes.
TIMEOUT_SECONDS = (60, 900)
AGAIN = "Run the same upload again. It carries on where it stopped."


class Held(NamedTuple):
    """An asset of the dandiset's draft."""

    asset_id: str
    path: str
    digest: str


class _Client(DandiAPIClient):
    def request(self, method: str, path: str, *arguments: Any, **options: Any) -> Any:
        return super().request(method, path, *arguments, **{"timeout": TIMEOUT_SECONDS, **options})


def status_of(error: requests.HTTPError) -> int:
    return 0 if error.response is None else error.response.status_code


class Archive:
    def __init__(self, instance: Instance, number: str | None) -> None:
        self.instance, self.number = instance, number or ""
        self._key = instance.key()
        with self.explained():
            place = DandiInstance(instance.name, instance.site, instance.api)
            self.client = _Client(dandi_instance=place, token=self._key)
            self.client.check_schema_version()
            if number:
                self.client.get(f"/dandisets/{number}/")

    @property
    def url(self) -> str:
        return f"{self.instance.site}/dandiset/{self.number}/draft"

    @property
    def _draft(self) -> str:
        return f"/dandisets/{self.number}/versions/draft/"

    def create(self, draft: Draft) -> None:
        """One of the same title is not used in its place, since it may be open where an embargo was asked for."""
        for mine in self.client.paginate("/dandisets/", params={"user": "me", "embargoed": "true"}):
            if mine["draft_version"]["name"] == draft.title:
                message = f'You already have a dandiset called "{draft.title}", with the number {mine["identifier"]}.'
                raise NwbtuiError(
                    "dandiset_exists", message, ["Upload to that number, or choose another title."]
                )
        metadata = {
            "description": draft.description,
            "keywords": draft.keywords,
            "license": [f"spdx:{draft.license}"] if draft.license else [],
            "relatedResource": [
                {"schemaKey": "Resource", "identifier": link, "url": link, "relation": "dcite:IsDescribedBy"}
                for link in draft.publications
                if link.startswith("https://doi.org/")
            ],
        }
        self.number = self.client.create_dandiset(draft.title, metadata, embargo=draft.embargo).identifier

    def credit(self, people: list[str]) -> None:
        """They follow the contact person, whom the archive names when it makes a dandiset."""
        metadata = self.client.get(self._draft)
        named = {each.get("name") for each in metadata.setdefault("contributor", [])}
        if new := [name for name in people if name not in named]:
            role = {"schemaKey": "Person", "roleName": ["dcite:DataCollector"], "includeInCitation": True}
            metadata["contributor"] += [{"name": name, **role} for name in new]
            self.client.put(self._draft, json={"name": metadata["name"], "metadata": metadata})

    def held_under(self, start: str) -> Iterator[Held]:
        for each in self.client.paginate(f"{self._draft}assets/", params={"path": start, "metadata": "true"}):
            yield Held(each["asset_id"], each["path"], each["metadata"].get("digest", {}).get(ETAG, ""))

    def held_at(self, path: str) -> Held | None:
        return next((each for each in self.held_under(path) if each.path == path), None)

    def put(self, metadata: dict[str, Any], blob_id: str, earlier: Held | None) -> None:
        """The earlier asset goes in the same step, even if it has another path."""
        body = {"metadata": {**metadata, "schemaKey": "Asset"}, "blob_id": blob_id}
        try:
            if earlier:
                self.client.put(f"{self._draft}assets/{earlier.asset_id}/", json=body)
            else:
                self.client.post(f"{self._draft}assets/", json=body)
        except requests.HTTPError as error:
            # The client repeats a request whose answer was lost. The digest then shows what is there.
            if status_of(error) != (404 if earlier else 409):
                raise

    @contextlib.contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except requests.HTTPError as error:
            raise self._refusal(error) from None
        except requests.RequestException as error:
            logging.getLogger(__name__).warning("%s from %s", type(error).__name__, self.instance.site)
            message = f"Cannot reach {self.instance.site}, or its answer made no sense."
            raise NwbtuiError("dandi_unreachable", message, ["Check the network.", AGAIN], FAILED) from None
        except (CliVersionError, SchemaVersionError):
            message = f"{self.instance.site} does not work with this version of DANDI's client."
            raise NwbtuiError("dandi_outdated", message, ["Run `pip install --upgrade dandi`."]) from None

    def _refusal(self, error: requests.HTTPError) -> NwbtuiError:
        status, site = status_of(error), self.instance.site
        if status == 401:
            message = f"{site} does not accept the key in {self.instance.key_variable}."
            return NwbtuiError("wrong_dandi_key", message, self.instance.key_remedies)
        if status == 403:
            what = f"change dandiset {self.number}" if self.number else "make a dandiset"
            remedies = [
                "Ask an owner of the dandiset to add you.",
                "A new account must first be approved by DANDI.",
            ]
            return NwbtuiError("not_owner", f"Your account at {site} may not {what}.", remedies)
        if status == 404:
            message = f"{site} has no dandiset {self.number} that you may see."
            return NwbtuiError("unknown_dandiset", message, ["Check the number, and which archive it is in."])
        said = "" if error.response is None else error.response.text.replace(self._key, "")
        reason = f": {printable(said[:300])}" if status < 500 and said else ""
        return NwbtuiError("dandi_error", f"{site} answered with error {status}{reason}.", [AGAIN], FAILED)
