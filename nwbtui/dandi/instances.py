"""The archives that files can go to, and the key to each."""

import os
import re
from typing import NamedTuple

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.settings import settings_folder
from nwbtui.llm.settings import environment


class Instance(NamedTuple):
    """Each has its own variable, so that no archive is ever shown another's key."""

    name: str
    api: str
    site: str
    key_variable: str
    lasting: bool = True

    def key(self) -> str:
        key = environment().get(self.key_variable, "")
        # The HTTP library would quote a key with other signs in its error.
        if not re.fullmatch(r"[!-~]+", key):
            fault = "holds signs that no key has" if key else "is not set"
            raise NwbtuiError("no_dandi_key", f"{self.key_variable} {fault}.", self.key_remedies)
        return key

    @property
    def key_remedies(self) -> list[str]:
        return [
            f"Sign in at {self.site}, and copy the API key from the menu under your initials.",
            f"Put the line {self.key_variable}=KEY in {settings_folder() / '.env'}, or set that variable.",
        ]


NAMED = {
    each.name: each
    for each in (
        Instance("dandi", "https://api.dandiarchive.org/api", "https://dandiarchive.org", "DANDI_API_KEY"),
        Instance(
            "dandi-sandbox",
            "https://api.sandbox.dandiarchive.org/api",
            "https://sandbox.dandiarchive.org",
            "DANDI_SANDBOX_API_KEY",
            lasting=False,
        ),
    )
}
_ADDRESS = r"(https://[\w.-]+|http://(?:127\.0\.0\.1|localhost))(:[0-9]{1,5})?(/[\w./-]*)?"


def instance_named(name: str | None) -> Instance:
    """By its name or the address of its API. The default is the one that the `dandi` command has."""
    name = (name or os.environ.get("DANDI_INSTANCE") or "dandi").strip().rstrip("/")
    for each in NAMED.values():
        if name.lower() in (each.name, each.name.removeprefix("dandi-"), each.api, each.site):
            return each
    if not (found := re.fullmatch(_ADDRESS, name, re.ASCII)):
        # It is not quoted, as a mistyped address may hold a password.
        remedies = ["Give dandi, dandi-sandbox, or the https address of another archive's API."]
        raise NwbtuiError("bad_instance", "That is not the name or the address of an archive.", remedies)
    site = found[1] + (found[2] or "")
    api = site + (found[3] or "/api")
    return Instance(api, api, site, "DANDI_OTHER_API_KEY")
