"""The library as the user handles it: search, edit, remove, export and import."""

from collections.abc import Mapping
from pathlib import Path

from nwbtui.core.atomic_files import write_whole
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.library import EDITED, NAME, NOUNS, Entry, Fact, Kind, entries_of, key_of
from nwbtui.core.text import printable
from nwbtui.library.memory import BIRTH, contradict, reconciled
from nwbtui.library.values import read_fact, read_field, read_name
from nwbtui.library.yaml_file import library_text, read_library
from nwbtui.store.library import Facts
from nwbtui.store.store import Store


class Library:
    """Every method touches the disk, so an app calls them in a thread."""

    def __init__(self, store: Store) -> None:
        self._database = store.database
        self._facts = Facts(store.database)

    def entries(self, kind: Kind | None = None) -> list[Entry]:
        return entries_of(reconciled(self._facts.of_kind(kind) if kind else self._facts.all()))

    def set(self, kind: Kind, name: str, texts: Mapping[str, str], *, new: bool = False) -> Entry:
        """Add an entry or change some of its fields, all or none. An empty text clears a field."""
        name = read_name(kind, name)
        fields = {read_field(kind, label): text for label, text in texts.items()}
        values = {field: read_fact(field, text) for field, text in fields.items()}
        with self._database.transaction():
            known = self._find(kind, name)
            if known and new:
                message = f"The library has the {NOUNS[kind]} {known.name} already."
                raise NwbtuiError("entry_exists", message, ["Edit that one, or choose another name."])
            self._write(kind, name, values)
            return self._get(kind, name)

    def remove(self, kind: Kind, name: str) -> Entry:
        with self._database.transaction():
            entry = self._get(kind, name)
            self._facts.forget(kind, name)
            for subject in self.entries("subjects") if kind == "protocols" else []:
                attached = subject.values["protocols"].value or [] if "protocols" in subject.values else []
                kept = [each for each in attached if key_of(each) != key_of(name)]
                if kept != attached:
                    self._write("subjects", subject.name, {"protocols": kept or None})
        return entry

    def export(self, path: Path, *, overwrite: bool = False) -> int:
        """The answer is the number of entries."""
        if path.is_dir() or (path.exists() and not (overwrite and path.is_file())):
            remedy = "Choose another name, or run `nwbtui library export --overwrite`."
            raise NwbtuiError("output_exists", f"{path} is there already.", [remedy])
        entries = self.entries()
        write_whole(path, library_text(entries).encode())
        return len(entries)

    def import_from(self, path: Path) -> int:
        """Add a file's entries to the library, all or none. The answer is their number."""
        entries = read_library(path)
        with self._database.transaction():
            for entry in sorted(entries, key=lambda entry: entry.kind != "protocols"):
                try:
                    self._write(entry.kind, entry.name, {f: each.value for f, each in entry.values.items()})
                except NwbtuiError as error:
                    field = {"unknown_entry": "protocols", "bad_value": "age"}.get(error.failure.code)
                    if not field:
                        raise
                    message = f"{entry.values[field].source}: {error}"
                    remedy = "Nothing was imported. Correct that line, and import the file again."
                    raise NwbtuiError("bad_library", message, [remedy]) from None
        return len(entries)

    def _write(self, kind: Kind, name: str, values: Mapping[str, str | list[str] | None]) -> None:
        age, birth = values.get("age"), values.get(BIRTH)
        if age and birth and contradict(str(age), str(birth)):
            message = f"The age {age} does not fit the birth date {birth}."
            raise NwbtuiError("bad_value", message, ["Correct one of them, or give the birth date alone."])
        known = self._find(kind, name)
        if known:
            name = known.name
        elif kind == "lab" and not values.get("lab") and values.get("institution") != name:
            values = {**values, "lab": name}
        for field, value in {NAME: name, **values}.items():
            if field == "protocols" and value:
                value = [self._get("protocols", each).name for each in value]
                for protocol in value:
                    # It must outlast the session that taught it.
                    self._write("protocols", protocol, {})
            if value:
                self._facts.put(Fact(kind=kind, name=name, field=field, value=value, source=EDITED))
            else:
                self._facts.forget(kind, name, field)

    def _find(self, kind: Kind, name: str) -> Entry | None:
        return next(iter(entries_of(reconciled(self._facts.about(kind, name)))), None)

    def _get(self, kind: Kind, name: str) -> Entry:
        if entry := self._find(kind, name):
            return entry
        message = f'The library has no {NOUNS[kind]} "{printable(name)}".'
        raise NwbtuiError("unknown_entry", message, ["Check the name against the library, or add it first."])
