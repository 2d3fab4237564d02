import pytest

from incident_memory.search.text.signature import comparable, extract_signature


@pytest.mark.parametrize(
    ("pasted", "signature"),
    [
        (
            "java.lang.RuntimeException: outer\n at a.B\nCaused by: java.io.IOException: Broken pipe",
            "IOException: Broken pipe",
        ),
        ("Traceback (most recent call last):\n raise KeyError(x)\nValueError: bad tenant", "ValueError: bad tenant"),
        ("[FIRING:2] KubePodCrashLooping prod", "KubePodCrashLooping"),
        ('ts=2026-03-02T10:00:00Z level=error msg="pool exhausted for 10.0.0.7:5432"', "pool exhausted for"),
        ("dial failed ECONNREFUSED", "ECONNREFUSED"),
        ("the site feels slow", None),
    ],
)
def test_the_signature_is_taken_from_what_was_pasted(pasted, signature):
    assert extract_signature(pasted) == signature


def test_ids_addresses_and_times_do_not_make_another_signature():
    line = "{} ERROR request {} to {} timed out after {}"
    one = extract_signature(line.format("10:00:01", "5f2b9c01ab", "10.0.0.7:80", "30s"))
    other = extract_signature(line.format("23:14:59", "77aa01ffc3", "10.9.9.1:81", "45s"))
    assert comparable(one) == comparable(other) == "request to timed out after"


def test_a_status_code_does_make_another_signature():
    assert comparable("status=502 from upstream") != comparable("status=429 from upstream")
