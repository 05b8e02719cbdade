"""DeepLabCut's tables of one animal or several, as CSV or as the HDF5 that pandas writes."""

import csv
import io
import pickle
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import yaml

from nwbtui.core.decode import as_text, decode
from nwbtui.core.errors import NwbtuiError, malformed, unreadable
from nwbtui.recordings.catalogue.entry import HEAD_BYTES, read_at
from nwbtui.recordings.catalogue.frame_times import video_of
from nwbtui.recordings.header_text import read_header_text
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.frame_times import KEYS, own_frames
from nwbtui.recordings.sources.model import Options, Source, SourceFormat, Text
from nwbtui.recordings.sources.poses import Animal, Poses

COORDINATES = ["x", "y", "likelihood"]
CONFIG = "config.yaml"
# The first row repeats the model's name for each column, and may be longer than what is read.
_HEADS = re.compile(r'"?scorer\W([^\r\n]{1000}|.*\s+"?(bodyparts|individuals)\W)')
MOST_FRAMES = 100_000_000
# Each column by its heads: scorer, animal if there are several, part and coordinate.
Columns = list[tuple[tuple[str, ...], np.ndarray]]


def is_deeplabcut(path: Path) -> bool:
    try:
        if path.suffix.lower() == ".csv" and path.is_file():
            # A table of events that were scored by hand may begin with the same word.
            return bool(_HEADS.match(decode(read_at(path, 0, HEAD_BYTES)).text))
        if path.suffix.lower() == ".h5" and path.is_file():
            import h5py

            with h5py.File(path, locking=False) as file:
                return "df_with_missing" in file or "tracks/table" in file
    except (OSError, KeyError, RuntimeError, ValueError):
        pass
    return False


def read_deeplabcut(path: Path, options: Options, ledger: Ledger) -> Source:
    source = Source(path.name, DEEPLABCUT.name, path, [path], options=dict(options))
    rows, columns = _from_csv(path, ledger) if path.suffix.lower() == ".csv" else _from_hdf5(path)
    if not len(rows) or not columns:
        raise malformed(path, "it holds no frames")
    texts, skeleton = _config(source, ledger)
    animals = _animals(path, columns, skeleton)
    if not (rows[0] >= 0 and rows[-1] < MOST_FRAMES and (np.diff(rows) > 0).all() and (rows % 1 == 0).all()):
        raise malformed(path, "its first column does not number the frames in order")
    video, scorer = str(options.get("video") or video_of(path)), columns[0][0][0]
    frames = own_frames(source, video, int(rows[-1]) + 1, ledger)
    software = "Lightning Pose" if scorer.endswith("_tracker") else "DeepLabCut"
    confidence = f"The likelihood that {software} gave."
    source.contents += [
        Poses(software, scorer, video, animals, rows.astype(np.int64), frames, confidence),
        *texts,
    ]
    ledger.converted(path)
    return source


def _animals(path: Path, columns: Columns, skeleton: list[Any]) -> list[Animal]:
    found: dict[str, dict[str, list[tuple[str, np.ndarray]]]] = defaultdict(lambda: defaultdict(list))
    for heads, values in columns:
        if len(heads) not in (3, 4):
            raise malformed(path, "its columns are not headed by scorer, body part and coordinate")
        found[heads[1] if len(heads) == 4 else ""][heads[-2]].append((heads[-1], values))
    animals = []
    for name, parts in found.items():
        for part in parts.values():
            if sorted(head for head, _ in part) != sorted(COORDINATES):
                raise NwbtuiError(
                    "format_refused",
                    f"{path} holds poses with the columns {', '.join(head for head, _ in part)}.",
                    ["Convert each camera's own file, whose columns are x, y and likelihood."],
                )
        values = np.array([[dict(part)[each] for each in COORDINATES] for part in parts.values()])
        values, names = values.transpose(2, 0, 1), list(parts)
        # A project's skeleton may name parts that this model did not track.
        edges = [
            (names.index(pair[0]), names.index(pair[1]))
            for pair in skeleton
            if isinstance(pair, list) and len(pair) == 2 and all(each in names for each in pair)
        ]
        animals.append(Animal(name, names, values[:, :, :2], values[:, :, 2], edges))
    return animals


def _config(source: Source, ledger: Ledger) -> tuple[list[Text], list[Any]]:
    """The project's settings as text, and the pairs of parts that its skeleton joins."""
    path = source.path.with_name(CONFIG)
    if not path.is_file() or "scorer" not in (text := read_header_text(path)):
        return [], []
    source.files.append(path)
    ledger.converted(path)
    try:
        config = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        source.warnings.append(f"{path} is not YAML, so it is kept as text and gives no skeleton.")
        config = None
    skeleton = config.get("skeleton") if isinstance(config, dict) else None
    return [Text(CONFIG, text)], skeleton if isinstance(skeleton, list) else []


def _from_csv(path: Path, ledger: Ledger) -> tuple[np.ndarray, Columns]:
    import pandas as pd

    try:
        lines = [line for line in decode(path.read_bytes()).text.splitlines() if line.strip(' ,;\t"')]
    except OSError as error:
        raise unreadable(path, error) from None
    separator = max(",;\t", key="".join(lines[:1]).count)
    try:
        heads = list(csv.reader(lines[:4], delimiter=separator))
        del heads[[row[0] for row in heads].index("coords") + 1 :]
    except (csv.Error, ValueError):
        raise malformed(path, "it lacks DeepLabCut's rows of scorer, body parts and coordinates") from None
    body, width = lines[len(heads) :], len(heads[0])
    if body and body[-1].count(separator) + 1 < width:
        body.pop()
        ledger.lost(f"{path} ends within a row: it is cut short, and that frame is left out.")
        ledger.left_behind(path, "converted but for its last row, which is cut short")
    widths = [*map(len, heads), *(line.count(separator) + 1 for line in body)]
    if (odd := next((row for row, each in enumerate(widths) if each != width), None)) is not None:
        raise malformed(path, f"row {odd + 1:,} has {widths[odd]} values, and the first has {width}")
    if not body:
        return np.empty(0), []
    text = "\n".join(body)
    try:
        table = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            decimal="," if separator != "," and "," in text else ".",
            header=None,
            dtype=float,
            float_precision="round_trip",
        ).to_numpy()
    except ValueError:
        raise malformed(path, "some of its frames or positions are not numbers") from None
    return table[:, 0], list(zip(list(zip(*heads, strict=True))[1:], table[:, 1:].T, strict=True))


def _from_hdf5(path: Path) -> tuple[np.ndarray, Columns]:
    import h5py

    try:
        path.open("rb").close()
    except OSError as error:
        raise unreadable(path, error) from None
    try:
        with h5py.File(path, locking=False) as file:
            group = file["df_with_missing" if "df_with_missing" in file else "tracks"]
            index, blocks = _table_blocks(group["table"]) if "table" in group else _fixed_blocks(group)
        columns = [
            (tuple(map(as_text, heads)), np.asarray(values, np.result_type(values, np.float32)))
            for items, block in blocks
            for heads, values in zip(items, block.T, strict=True)
        ]
        if any(values.shape != index.shape or values.dtype.kind != "f" for _, values in columns):
            raise ValueError
        return index.astype(float), columns
    except (
        OSError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
        AttributeError,
        EOFError,
        pickle.PickleError,
    ):
        raise malformed(path, "it is damaged, or is not a table of poses as DeepLabCut saves one") from None


def _table_blocks(table: Any) -> tuple[np.ndarray, list[tuple[Any, np.ndarray]]]:
    rows = table[:]
    return rows["index"], [
        (_PlainValues(io.BytesIO(table.attrs[f"{name}_kind"])).load(), rows[name])
        for name in rows.dtype.names[1:]
    ]


def _fixed_blocks(group: Any) -> tuple[np.ndarray, list[tuple[Any, np.ndarray]]]:
    blocks = []
    for name in (f"block{number}" for number in range(group.attrs["nblocks"])):
        levels = [
            group[f"{name}_items_level{level}"][:][group[f"{name}_items_label{level}"][:]]
            for level in range(group.attrs[f"{name}_items_nlevels"])
        ]
        blocks.append((list(zip(*levels, strict=True)), group[f"{name}_values"][:]))
    return group["axis1"][:], blocks


class _PlainValues(pickle.Unpickler):
    """pandas pickles the heads of the columns. Lists of text need no class, so none can be named or called."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(name)


DEEPLABCUT = SourceFormat("deeplabcut", "DeepLabCut poses", is_deeplabcut, read_deeplabcut, (*KEYS, "video"))
