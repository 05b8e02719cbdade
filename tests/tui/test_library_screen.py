import pytest

from nwbtui.library.edit import Library
from nwbtui.tui.library.screen import LibraryScreen


@pytest.fixture
def library(rig):
    library = Library(rig.store)
    library.set("lab", "Curie Lab", {"institution": "University of Paris"})
    library.set("people", "Marie Curie", {"aliases": "MC"})
    library.set("protocols", "Head plate", {"surgery": "Titanium plate over left V1,\nunder isoflurane"})
    library.set("subjects", "m12", {"species": "mouse", "sex": "f", "protocols": "Head plate"})
    library.set("subjects", "[b]r7", {"species": "rat", "age": "P90 on 2024-03-05"})
    return library


async def opened(rig, pilot):
    await pilot.app.push_screen(LibraryScreen())
    await rig.see(pilot.app, "5 entries")


async def test_an_entry_is_found_corrected_and_deleted(rig, library):
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await opened(rig, pilot)
        await pilot.press(*"m12")
        await rig.see(app, "1 of 5 entries", gone=["Curie"])
        await pilot.press("enter", "down")
        await rig.type(pilot, "mail")
        await rig.see(app, 'Cannot use "mail" as the sex')
        await rig.type(pilot, "male")
        await rig.see(app, "Saved m12.", "sex: M")
        assert library.entries("subjects")[1].values["sex"].value == "M"

        await pilot.press("ctrl+d", "n")
        assert len(library.entries()) == 5
        await pilot.press("ctrl+d", "y")
        await rig.see(app, "Deleted m12.", "4 entries")
        await pilot.press("escape")
        assert not isinstance(app.screen, LibraryScreen)
    assert [entry.name for entry in library.entries("subjects")] == ["[b]r7"]


async def test_an_entry_is_added_exported_and_imported(rig, library):
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await opened(rig, pilot)
        await pilot.press("ctrl+n", "enter")
        await rig.see(app, "New subject")
        await rig.type(pilot, "M12")
        await rig.see(app, "m12 already")
        await rig.type(pilot, "007")
        await rig.see(app, "Saved 007.")
        await pilot.press("ctrl+s")
        await rig.type(pilot, "~/library.yaml")
        await rig.see(app, "Exported 6 entries")
        library.remove("subjects", "007")
        await pilot.press("ctrl+o")
        await rig.type(pilot, "~/library.yaml")
        await rig.see(app, "Imported 6 entries", "007")
    assert library.entries("subjects")[0].name == "007"


@pytest.mark.parametrize("form", [False, True], ids=["list", "form"])
def test_picture(snap_compare, rig, library, form):
    async def settle(pilot):
        await opened(rig, pilot)
        await pilot.press("pagedown", "up", *["enter"] * form)
        pilot.app.focused.cursor_blink = False
        await pilot.pause()

    assert snap_compare(rig.app(), terminal_size=(80, 24), run_before=settle)
