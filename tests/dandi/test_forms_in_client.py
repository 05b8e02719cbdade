"""The forms that nwbtui writes, as DANDI's own client reads them."""

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from nwbtui.core.ages import days_in
from nwbtui.metadata.values.dandi_forms import age_for_dandi, species_for_dandi
from nwbtui.metadata.values.species import _COMMON, NAMED_AT_DANDI, taxon_id

FORMS = ("P{}D", "P{}W", "P{}M", "P{}Y", "PT{}H", "P{}Y{}M", "P{}M{}D", "P{}W{}D", "P{}DT{}H", "P{}.{}M")
AGES = st.builds(str.format, st.sampled_from(FORMS), st.integers(1, 30), st.integers(1, 9))


def test_dandi_reads_each_species_as_itself(archive):
    from nwbtui.dandi.library import dandi

    for name in {*_COMMON, *NAMED_AT_DANDI}:
        read = dandi.metadata.util.extract_species({"species": species_for_dandi(name)})
        assert read.name.startswith(name)
        assert not taxon_id(name) or str(read.identifier).endswith(f"_{taxon_id(name)}")


@settings(max_examples=300)
@given(AGES, AGES)
def test_dandi_takes_every_age_range_and_none_is_narrowed(one, other):
    from nwbtui.dandi.library import dandi

    lower, upper = sorted((one, other), key=days_in)
    assume(days_in(lower) < days_in(upper))
    written = age_for_dandi(f"{lower}/{upper}")
    assert dandi.metadata.util.parse_age(written)[0] == written
    first, last = map(days_in, written.split("/"))
    assert first <= days_in(lower) + 0.5 and last >= days_in(upper) - 0.5
