from hypothesis import given, settings
from hypothesis import strategies as st

from incident_memory.model.alignment import combined_lines

LINES = st.lists(st.sampled_from(["", "a cause", "a cause, found", "an item", "the fix", "## Impact"]), max_size=8)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(LINES, LINES)
def test_one_persons_changes_come_through_as_they_are(base, new):
    for mine, theirs in ((new, base), (base, new), (new, new)):
        combined = combined_lines(base, mine, theirs)
        assert (combined.value, combined.clashed) == (new, False)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(LINES, LINES, LINES)
def test_no_typed_line_is_lost_without_a_clash(base, mine, theirs):
    combined = combined_lines(base, mine, theirs)
    assert set(mine if combined.clashed else mine + theirs) - set(base) <= set(combined.value)


def test_changes_far_apart_in_a_very_long_text_are_combined():
    base = [str(number % 150) for number in range(50_000)]
    assert combined_lines(base, ["mine", *base], [*base, "theirs"]).value == ["mine", *base, "theirs"]
