"""What an upload would send, and where. It reads only the files, and needs neither the network nor `dandi`."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.folder import VIDEO_FOLDER
from nwbtui.core.sent import SentRecord
from nwbtui.core.text import command_line, count, printable
from nwbtui.core.upload import Draft, Upload, UploadAsset, UploadRequest
from nwbtui.dandi.dandiset import free_name, nwb_sources, read_assets
from nwbtui.dandi.dandiset_yaml import number_of
from nwbtui.dandi.instances import Instance, instance_named
from nwbtui.dandi.names import Asset
from nwbtui.metadata.values.dandi_forms import doi_for_dandi
from nwbtui.nwb.check.dandi_rules import dandi_issues
from nwbtui.nwb.edit.fields import read_values
from nwbtui.nwb.videos import kept_videos
from nwbtui.nwb.view.stored import reading

MOST_TITLE_CHARACTERS = 150
MOST_DESCRIPTION_CHARACTERS = 10_000


def plan(request: UploadRequest) -> Upload:
    instance = instance_named(request.instance)
    _check(request)
    number = number_of(request.dandiset) if request.dandiset else None
    files = read_assets([path.resolve() for path in nwb_sources(map(Path, request.paths))])
    assets = [each for file, path in _paths(files, instance, number).items() for each in _assets(file, path)]
    draft = _draft(request, files) if request.create else None
    where = f"dandiset {number}"
    if draft:
        where = f'a new {"embargoed" if draft.embargo else "public"} dandiset, "{draft.title}",'
    identity = [instance.api, where, request.replace, sorted(asset.source for asset in assets)]
    return Upload(
        upload_id=hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16],
        state="unconfirmed",
        instance=instance.name,
        destination=f"{where} at {instance.site}",
        dandiset=number,
        draft=draft,
        replace=request.replace,
        assets=assets,
        warnings=list(_warnings(files, instance, draft)),
    )


def misreadings(asset: UploadAsset) -> list[str]:
    """What DANDI would refuse or take for something else, as far as that is known without its client."""
    if asset.belongs_to:
        return []
    with reading(Path(asset.source)) as opened:
        return [issue.message for issue in dandi_issues(opened) if issue.severity == "critical"]


def refuse_for(asset: UploadAsset, problems: list[str]) -> None:
    if problems:
        asset.state, asset.problems = "refused", [printable(each) for each in dict.fromkeys(problems)]
        if not asset.belongs_to:
            asset.problems.append(f"To mend it, start with: {command_line('nwbtui', 'fix', asset.source)}")


def _check(request: UploadRequest) -> None:
    def refuse(message: str, remedy: str) -> NwbtuiError:
        return NwbtuiError("bad_upload", message, [remedy])

    if not request.paths:
        raise refuse("There is nothing to upload.", "Give NWB files, or a folder of them.")
    if bool(request.dandiset) == bool(request.create and request.create.strip()):
        raise refuse(
            "An upload goes to one dandiset.",
            "Give either its number (--dandiset) or a new one's title (--create).",
        )
    if request.dandiset and (request.embargo or request.description or request.license):
        raise refuse(
            "An embargo, a description and a licence are only for a new dandiset.",
            "Leave them out, and look at the dandiset's page to see whether it is embargoed.",
        )
    if len(request.create or "") > MOST_TITLE_CHARACTERS:
        raise refuse(f"DANDI takes a title of at most {MOST_TITLE_CHARACTERS} characters.", "Shorten it.")
    if pack := next((path for path in request.paths if path.endswith(".rest.zip")), None):
        raise refuse(
            f"{pack} is a pack, which may hold private notes and is never uploaded.", "Leave it out."
        )


def _paths(files: list[Asset], instance: Instance, number: str | None) -> dict[Asset, str]:
    """A file keeps the name under which it was sent, for as long as that name fits it."""
    wanted = Counter(name for file in files for name in {name.casefold() for name in file.names})
    kept = {
        sent.path: file
        for file in files
        if (sent := SentRecord.read(file.path).at(instance.api, number)) and sent.path in file.names
    }
    names = {file: path for path, file in kept.items()}
    taken = {path.casefold(): file.path for path, file in kept.items()}
    return {file: names.get(file) or free_name(file, files, wanted, [], taken) for file in files}


def _assets(file: Asset, path: str) -> Iterator[UploadAsset]:
    """Its videos go first, each to the place that the file's link leads to."""
    with reading(file.path) as opened:
        videos = {link: record for _, link, record in kept_videos(opened)}
    for link, record in videos.items():
        video = file.path.parent / link
        if not (record and video.is_file()):
            message = f"{file.path} links to the video {video}, which is not there or has lost its checksum."
            raise NwbtuiError(
                "video_missing", message, [f"Put the folder {VIDEO_FOLDER} back beside the NWB file."]
            )
        yield UploadAsset(
            source=str(video),
            path=f"{path.partition('/')[0]}/{link}",
            size_bytes=video.stat().st_size,
            belongs_to=str(file.path),
            sha256=record.sha256,
        )
    yield UploadAsset(source=str(file.path), path=path, size_bytes=file.path.stat().st_size)


def _draft(request: UploadRequest, files: list[Asset]) -> Draft:
    values = []
    for file in files:
        with reading(file.path) as opened:
            values.append(read_values(opened))

    def every(field: str) -> list[str]:
        found = (each.get(field) or [] for each in values)
        return list(dict.fromkeys(text for one in found for text in ([one] if isinstance(one, str) else one)))

    sessions, subjects = {(file.subject, file.session) for file in files}, {file.subject for file in files}
    species = f" ({', '.join(every('species'))})" if every("species") else ""
    counted = f"{count(len(sessions), 'session')} of {count(len(subjects), 'subject')}{species}."
    description = request.description or "\n\n".join([counted, *every("experiment_description")])
    return Draft(
        title=printable(request.create).strip(),
        description=description[:MOST_DESCRIPTION_CHARACTERS],
        people=every("experimenter"),
        keywords=every("keywords"),
        species=every("species"),
        publications=list(dict.fromkeys(map(doi_for_dandi, every("related_publications")))),
        license=request.license,
        embargo=request.embargo,
    )


def _warnings(files: list[Asset], instance: Instance, draft: Draft | None) -> Iterator[str]:
    if not instance.lasting:
        yield "The sandbox is for trying things out. It may be emptied, so files there do not count as sent."
    if draft and not draft.license:
        yield "The new dandiset will have no licence. Choose one on its page before you publish it."
    for file in files:
        if local := [name for name in file.linked if "://" not in name and name not in file.videos]:
            yield f"{file.path} links to files that nwbtui did not add, which are not sent: {', '.join(local)}."
