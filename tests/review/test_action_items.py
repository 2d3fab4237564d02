from concurrent.futures import ThreadPoolExecutor

import pytest

from incident_memory.errors import ConflictError, NotFoundError


def items(*texts):
    return [{"text": text} for text in texts]


def done(memory):
    return [item.text for item in memory.incidents.get("INC-1").action_items if item.done]


def test_people_who_tick_at_once_lose_nothing(memory, happened):
    happened("Lag", action_items=items(*"abcdefgh"))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: memory.incidents.tick("INC-1", number), [*range(1, 8), 1]))

    assert done(memory) == list("abcdefg")


def test_an_item_that_has_moved_is_followed_by_its_text(memory, happened):
    happened("Lag", action_items=items("Cap\nprefetch", "Add an alert"))
    memory.incidents.edit("INC-1", action_items=items("Add an alert", "Cap\nprefetch"))

    assert memory.incidents.tick("INC-1", 1, text="Cap\r\nprefetch").number == 2
    assert done(memory) == ["Cap\nprefetch"]


@pytest.mark.parametrize(
    ("number", "text", "error"),
    [
        (1, "Cap prefetch", ConflictError),
        (1, "Twice", ConflictError),
        (0, None, NotFoundError),
        (4, None, NotFoundError),
    ],
)
def test_no_other_item_is_hit_by_mistake(memory, happened, number, text, error):
    happened("Lag", action_items=items("Cap prefetch at 100", "Twice", "Twice"))

    with pytest.raises(error, match="INC-1"):
        memory.incidents.tick("INC-1", number, text=text)

    assert done(memory) == []
