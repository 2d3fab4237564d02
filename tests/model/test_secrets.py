import pytest

from incident_memory.model.secrets import mask_secrets

FILLER = "a1B2c3D4" * 5


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("key ", "AKIA" + "A1" * 8, " leaked"),
        ("", f"ghp_{FILLER}", ""),
        ("with ", f"xoxb-{FILLER}", "."),
        ("Authorization: Bearer ", FILLER, ""),
        ("postgres://app:", "hunter", "@db:5432/app"),
        ("DB_PASSWORD=", "swordfish", " then"),
        ('{"api_key": "', FILLER, '"}'),
        ("https://hooks.slack.com/services/", f"T0/B0/{FILLER}", ""),
        ("", f"-----BEGIN RSA PRIVATE KEY-----\n{FILLER}\n-----END RSA PRIVATE KEY-----", "\nrotated"),
    ],
)
def test_a_secret_is_masked_once(before, secret, after):
    text, count = mask_secrets(before + secret + after)
    assert (text, count) == (f"{before}[secret]{after}", 1)
    assert mask_secrets(text) == (text, 0)


@pytest.mark.parametrize(
    "text",
    [
        "token: expired",
        "password=$DB_PASSWORD",
        "Basic authentication failed",
        "disk-usage-above-ninety-percent",
        "a" * 40,
    ],
)
def test_what_an_incident_is_about_stays(text):
    assert mask_secrets(text) == (text, 0)
