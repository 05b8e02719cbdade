"""Fuzzes nwbtui's own parsers with atheris, which has to be installed. docs/recovery.md gives the method.

    python benchmarks/fuzz.py --seconds 60 --findings /tmp/findings [TARGET ...]

An input is a byte that chooses one of a sample's files, and the bytes that take the place of that file's start.
"""

import argparse
import contextlib
import multiprocessing
import random
import re
import resource
import shutil
import signal
import sys
import tempfile
import traceback
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))
with atheris.instrument_imports(include=["nwbtui"]):
    from nwbtui.core.errors import NwbtuiError
    from nwbtui.evidence.recipe_file import read_recipe
    from nwbtui.packs import index, rebuild, restore  # noqa: F401
    from nwbtui.recordings.model import Regular
    from nwbtui.recordings.receipt import Ledger
    from nwbtui.recordings.scan import find_recordings
    from nwbtui.recordings.sources.formats import format_named, format_of
from nwbtui.recordings.demo_study import RECIPE
from nwbtui.sessions.pack import pack_here, restore_here
from tests.rigs import (
    camera,
    intan,
    kilosort,
    openephys,
    openephys_legacy,
    photometry,
    spikeglx,
    task_logs,
    vendors,
)

HEAD_BYTES = 20_000
MOST_SECONDS = 5
MOST_MEMORY = 2**31
NUMBERS = b'|0|-1|1|0.5|1e-320|1e308|1e999|nan|NaN|inf|null|true|[]|{}|""|65536|2147483648|99999999999|\xc2\xb2'.split(
    b"|"
)
NUMBERS += [b"9" * 19, b"9" * 400, b"9" * 5000]
WORDS = [
    bytes(4),
    b"\xff" * 8,
    b"\xff\xff",
    b"\xff\xff\xff\x7f",
    b"\0\0\0\x80",
    b"\0\0\x80\x7f",
    b"\1\0\0\0",
    bytes(8),
]
TRIALS = (
    'start_s,stop_s,lick_times,side,rewarded\n1.5,2.5,"[1.6, 1.7]",left,1\n3,4,[],right,0\n5,6.25,[5.5],,1\n'
)
EVENTS = "time_s\tevent\tvalue\n1.5\tlick\t1\n2.25\ttone\t4000\n3\tlick\t\n"
ONLY_SAMPLES = re.compile(r"run_.*\.bin|(continuous|amplifier|auxiliary|supply|analog.*)\.dat")
Read = Callable[[], None]


class HangError(BaseException):
    """No reader's `except Exception` may take it for a damaged file."""


def recording(write: Callable[[Path], object], folder: Path) -> Read:
    def read() -> None:
        for found in find_recordings(folder):
            if found.entries:
                continue
            survey, ledger = found.survey({}), Ledger()
            found.dataset(survey)
            for experiment in found.load({}, ledger):
                tables = [each.samples for each in experiment.series] + [
                    e.waveforms for e in experiment.spikes
                ]
                tables += [each.times for each in experiment.series if not isinstance(each.times, Regular)]
                for rows in (each for each in tables if each is not None and each.shape[0]):
                    rows.read(0, min(rows.shape[0], 64))
                    rows.read(rows.shape[0] - 1, rows.shape[0])
            ledger.receipt(found.files(survey))

    write(folder)
    return read


def source(name: str, write: Callable[[Path], Path], folder: Path, **options: str) -> Read:
    def read() -> None:
        format_of(path)
        format_named(name).read(path, options, Ledger())

    path = write(folder)
    return read


def text(name: str, content: str, folder: Path) -> Path:
    (folder / name).write_text(content)
    return folder / name


def pack_index(folder: Path) -> Read:
    from tests.promises.in_process import working_in
    from tests.running import convert_here

    root = folder.parent
    with working_in(root):
        intan.Rig(blocks=2).traditional(root / "rig" / "m7_240305_101500.rhd")
        nwb = Path(convert_here(root / "rig", root / "nwb", timezone="UTC").nwb_file_path)
        with zipfile.ZipFile(pack_here(nwb, None).rest_path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
    (folder / index.NAME).write_bytes(members[index.NAME])

    def read() -> None:
        with zipfile.ZipFile(root / "rest.zip", "w") as archive:
            for name, content in (members | {index.NAME: (folder / index.NAME).read_bytes()}).items():
                archive.writestr(name, content)
        shutil.rmtree(root / "back", ignore_errors=True)
        restore_here(nwb, root / "back", None, root / "rest.zip")

    return read


def sorting(folder: Path) -> Path:
    kilosort.write_sorting(folder, {0: [10, 500, 900], 3: [20, 30]})
    return folder


def probe_and_card(folder: Path) -> None:
    for layout in (spikeglx.probe(), spikeglx.nidq()):
        spikeglx.write(folder / "run_g0", "run_g0_t0", layout)


def one_stream(folder: Path) -> None:
    stream = openephys.Stream(frames=200, aux=3, adc=2, spikes=5, gaps={100: 30})
    openephys.write_session(folder, experiments={1: [openephys.Recording([stream])]})


TARGETS: dict[str, Callable[[Path], Read]] = {
    "spikeglx": partial(recording, probe_and_card),
    "openephys": partial(recording, one_stream),
    "openephys-legacy": partial(recording, partial(openephys_legacy.write_node, channels=2)),
    "intan": partial(recording, intan.sample),
    "rhd": partial(
        recording, lambda folder: intan.Rig(blocks=2).traditional(folder / "m7_240305_101500.rhd")
    ),
    "axona": partial(recording, vendors.axona),
    "blackrock": partial(recording, vendors.blackrock),
    "neuralynx": partial(recording, vendors.neuralynx),
    "neuroscope": partial(recording, vendors.neuroscope),
    "plexon": partial(recording, vendors.plexon),
    "ppd": partial(recording, lambda folder: photometry.ppd(folder / "m7.ppd")),
    "neurophotometrics": partial(source, "neurophotometrics", lambda f: photometry.table(f / "m7.csv", 9)[0]),
    "trials": partial(source, "trials", partial(text, "trials.csv", TRIALS)),
    "events": partial(source, "events", partial(text, "events.tsv", EVENTS)),
    "deeplabcut": partial(source, "deeplabcut", lambda folder: camera.write_deeplabcut(folder / "a.mp4", 3)),
    "kilosort": partial(source, "kilosort", sorting),
    "bpod": partial(source, "bpod", partial(task_logs.bpod, compressed=False)),
    "pybpod-json": partial(source, "pybpod", task_logs.pybpod_json),
    "pybpod-csv": partial(source, "pybpod", task_logs.pybpod_csv),
    "pycontrol-txt": partial(source, "pycontrol", partial(text, "a.txt", task_logs.PYCONTROL_TXT)),
    "pycontrol-tsv": partial(source, "pycontrol", partial(text, "a.tsv", task_logs.PYCONTROL_TSV)),
    "medpc": partial(
        source, "medpc", partial(text, "a", task_logs.medpc_text(D=range(1, 12))), times="D", time_unit="s"
    ),
    "recipe": lambda folder: partial(read_recipe, text("nwbtui-recipe.yaml", RECIPE, folder)),
    "pack-index": pack_index,
}


def mutate(data: bytes, most: int, seed: int) -> bytes:
    """Often a value becomes an extreme one, which libFuzzer alone seldom manages in a long header."""
    chance = random.Random(seed)
    if chance.random() < 0.4 or len(data) < 2:
        return atheris.Mutate(data, most)
    if chance.random() < (0.3 if b"\0" in data[1:] else 1):
        values = rb'-?\d[\d.]*|"[^"\n]*"|\[[^][]*\]' if chance.random() < 0.4 else rb"-?\d[\d.]*"
        if places := list(re.compile(values).finditer(data, 1)):
            place = chance.choice(places)
            return (data[: place.start()] + chance.choice(NUMBERS) + data[place.end() :])[:most]
    at, word = chance.randrange(1, min(len(data), chance.choice((400, most)))), chance.choice(WORDS)
    return (data[:at] + word + data[at + len(word) :])[:most]


def hang(*details: object) -> None:
    raise HangError


def fuzz(name: str, seconds: int, root: Path, findings: Path) -> None:
    """Each place that raises is a finding. It is kept as a copy of the sample, and the run goes on."""
    for folder in ("sample", "seeds"):
        (root / folder).mkdir()
    read = TARGETS[name](root / "sample")
    read()
    paths = (path for path in sorted((root / "sample").rglob("*")) if path.is_file())
    files = [(path, path.read_bytes()) for path in paths if not ONLY_SAMPLES.fullmatch(path.name)]
    for number, (_, content) in enumerate(files):
        (root / "seeds" / str(number)).write_bytes(bytes([number]) + content[:HEAD_BYTES])

    def attempt(data: bytes) -> None:
        path, content = files[data[0] % len(files) if data else 0]
        path.write_bytes(data[1:] + content[HEAD_BYTES:])
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        try:
            with contextlib.suppress(NwbtuiError):
                read()
        except (Exception, HangError) as error:
            signal.setitimer(signal.ITIMER_PROF, 0)
            frames = traceback.extract_tb(error.__traceback__)
            place = [each for each in frames if "nwbtui" in Path(each.filename).parts] or frames
            kept = (
                findings / f"{name}-{type(error).__name__}-{Path(place[-1].filename).stem}-{place[-1].lineno}"
            )
            if not kept.exists():
                shutil.copytree(root / "sample", kept / "sample")
                (kept / "traceback.txt").write_text(f"{path}\n{traceback.format_exc()}", errors="replace")
        signal.setitimer(signal.ITIMER_PROF, 0)
        path.write_bytes(content)

    signal.signal(signal.SIGPROF, hang)
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    flags = [f"-max_total_time={seconds}", f"-max_len={2 * HEAD_BYTES}", "-len_control=0", "-timeout=60"]
    flags += ["-seed=1", "-verbosity=0", "-print_final_stats=1", f"-artifact_prefix={findings}/{name}-"]
    atheris.Setup([name, *flags, str(root / "seeds")], attempt, custom_mutator=mutate)
    atheris.Fuzz()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--findings", type=Path, required=True)
    options = parser.parse_args()
    options.findings.mkdir(exist_ok=True)
    failed = []
    for name in options.targets or TARGETS:
        print(f"Fuzzing {name}", flush=True)
        with tempfile.TemporaryDirectory() as root:
            # libFuzzer ends the process that it runs in.
            arguments = (name, options.seconds, Path(root), options.findings)
            (process := multiprocessing.get_context("fork").Process(target=fuzz, args=arguments)).start()
            process.join()
        failed += [f"{name} ended with status {process.exitcode}"] * bool(process.exitcode)
    failed += sorted(map(str, options.findings.iterdir()))
    print("\n".join(failed) or "Nothing was found.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
