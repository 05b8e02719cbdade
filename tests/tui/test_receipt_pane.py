"""The app withdraws what the disk no longer bears out."""

from nwbtui.core.receipt import stated
from tests.tui.test_snapshots import finished


async def test_the_receipt_names_a_late_file_and_lapses_with_its_output(rig, fixed_reviews):
    day = rig.record("m12")
    finished(rig)
    with rig.store.edit("one") as session:
        session.folder = str(day / "extra")
        session.receipt = stated([], [], session.folder)
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "m12", "critical")
        await pilot.press("f6")
        await rig.see(app, "holds all of the data")
        (day / "extra").mkdir()
        (day / "extra" / "camera.bin").write_bytes(b"\1")
        await rig.see(app, "camera.bin: came after the conversion", "Receipt!", gone=["holds all of"])
        (rig.output / "m12.nwb").unlink()
        await rig.see(app, "moved or deleted", gone=["verified"])
