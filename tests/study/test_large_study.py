"""What keeps the work for one session from growing with the size of its study."""

import os
import time

from nwbtui.core.library import Fact
from nwbtui.recordings import large_folders
from nwbtui.store.library import Facts
from nwbtui.store.store import Store


def test_only_a_large_folder_that_is_at_rest_is_not_searched_again(tmp_path):
    def names():
        return large_folders.found_in(tmp_path, "names", lambda: [each.name for each in tmp_path.iterdir()])

    def settle(age):
        os.utime(tmp_path, (time.time() - age,) * 2)

    settle(60)
    assert names() is not names()
    for number in range(large_folders.MOST_IN_A_SMALL_FOLDER + 1):
        (tmp_path / f"day{number}").mkdir()
    assert names() is not names()
    settle(50)
    assert names() is names()
    (tmp_path / "late").mkdir()
    settle(40)
    assert "late" in names()


def test_the_library_gives_only_the_leading_fact_of_each_field():
    facts = Facts(Store().database)
    said = [
        ("a", "F", "notes.md:1"),
        ("b", "M", "user"),
        ("c", "F", '"source": "user"'),
        ("d", "U", "notes.md:1"),
    ]
    for session_id, sex, source in said:
        facts.put(
            Fact(kind="subjects", name="m1", field="sex", value=sex, source=source, session_id=session_id)
        )

    def leading(apart, *by_value):
        return [each.session_id for each in facts.leading("subjects", "M1", apart, by_value)]

    assert (leading("z"), leading("b"), leading("d", "sex")) == (["b"], ["d"], ["b", "c"])
    assert facts.leading("subjects", None, "z") == [max(facts.all(), key=lambda fact: fact.standing)]
