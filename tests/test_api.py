import _thread
import ast
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import nwbtui
from nwbtui.recordings.demo import write_demo
from nwbtui.store.store import Store
from tests.running import read_nwb, wait_for

PAGE = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")


async def test_the_example_runs_while_an_event_loop_does(tmp_path, monkeypatch, capsys):
    source = write_demo(tmp_path / "recordings" / "day1", channels=4, seconds=0.2)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], names)
    assert re.fullmatch(r"Inspector: passed\w*\nMatches the source: True\n", capsys.readouterr().out)
    result = names["result"]
    assert isinstance(result, nwbtui.Result) and result.exit_status == 0
    with read_nwb(result.nwb_file_path) as file:
        assert file.subject.age in ("P8W", "P56D") and file.experimenter == ("Curie, Marie",)

    with next(source.rglob("continuous.dat")).open("r+b") as samples:
        samples.write(b"\x7f" * 8)
    verification = nwbtui.verify(result.nwb_file_path, source)
    assert not verification.verified and verification.problems


def test_a_failure_of_the_work_comes_back_with_the_open_questions(demo, out):
    out.mkdir()
    (out / "day1.nwb").write_text("someone's file")
    result = nwbtui.convert(demo, out, use_model=False)
    assert (result.error.code, [each.field for each in result.questions]) == ("output_exists", ["age"])
    assert (out / "day1.nwb").read_text() == "someone's file"


def test_what_cannot_begin_raises(demo, out):
    missing = out / "missing"
    for call in (
        lambda: nwbtui.scan(missing),
        lambda: nwbtui.validate(missing),
        lambda: nwbtui.verify(missing),
        lambda: nwbtui.verify(next(demo.rglob("settings.xml"))),
        lambda: nwbtui.convert(missing, out),
        lambda: nwbtui.convert(demo, demo / "inside"),
        lambda: nwbtui.convert(demo, out, timezone="Mars/Olympus"),
        lambda: nwbtui.convert(demo, out, metadata={"colour": "brown"}),
        lambda: nwbtui.convert(demo, out, metadata={"age": 8}),
        lambda: nwbtui.convert(demo, out, metadata={"subject_id": None}),
    ):
        with pytest.raises(nwbtui.NwbtuiError) as caught:
            call()
        assert caught.value.failure.code != "internal_error" and caught.value.failure.remedies
    assert Store().sessions() == []


def test_an_interrupt_cancels_and_is_raised(demo, out):
    store = Store()

    def interrupt():
        wait_for(lambda: any(session.running for session in store.sessions()))
        _thread.interrupt_main()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        nwbtui.convert(demo, out)
    (session,) = store.sessions()
    assert (session.error.code, store.leases.held(session.id)) == ("cancelled", False)
    assert not list(out.glob("*.nwb"))


def test_importing_loads_nothing_else():
    code = "import sys, nwbtui; print([name for name in sys.modules if name.startswith(('nwbtui.', 'pydantic'))])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_every_public_name_loads_and_is_typed_and_documented():
    stub = ast.parse(Path(nwbtui.__file__).with_suffix(".pyi").read_text())
    assert sorted(node.asname for node in ast.walk(stub) if isinstance(node, ast.alias)) == nwbtui.__all__
    for name in nwbtui.__all__:
        assert getattr(nwbtui, name).__name__ == name and f"`{name}" in PAGE
    assert not hasattr(nwbtui, "Sessions")
