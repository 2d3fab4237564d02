"""Finds keys, tokens and passwords in text that is about to be stored or sent."""

import re

MASK = "[secret]"

_SHAPES = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----)){0,20000}+-----END [A-Z ]{0,40}-----|(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})+)",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"gh[pousr]_[A-Za-z0-9]{20,}",
    r"github_pat_\w{20,}",
    r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}",
    r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{10,}",
    r"sk-(?=[\w-]{0,60}[A-Z0-9]{2})(?:ant-[\w-]{20,}|proj-[\w-]{20,}|[A-Za-z0-9]{20,})",
    r"(?:whsec|npm|hf|glsa|glc|dop_v1)_(?=[a-z_]{0,40}[A-Z0-9])[A-Za-z0-9]{24,}\w*",
    r"AIza[\w-]{35}",
    r"(?:ya29|hvs)\.[\w-]{24,}",
    r"pypi-AgE[\w-]{30,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
)
_SHAPED = re.compile(rf"(?<![A-Za-z0-9-])()({'|'.join(_SHAPES)})")
_IN_URL = re.compile(r"(://[^\s/:@]{0,100}:)([^\s/@]{1,200})(?=@[\w\[])")
_WEBHOOK = re.compile(
    r"(hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/)([\w/-]{16,})"
)
_SCHEME = re.compile(r"(\b(?:Bearer|bearer|Basic|GenieKey|[Aa]uthorization: [Tt]oken) +)([\w+/=.~-]{12,})")
_NAMED = re.compile(
    r"((?:pass(?:word|wd|phrase)|pwd|secret|token|signature|[?&]sig"
    r"|(?:api|access|secret|private|account|routing|integration|license|auth)[_ -]?key)"
    r"""(?:\\?["'])?[ \t]{0,3}(?:=>|[:=])[ \t]{0,3}(?:\\?["'`])?)([^\s"'`&,;<>()\[\]{}\\]{6,})(?![(\w])""",
    re.IGNORECASE,
)
_PATTERNS = (
    (_SHAPED, ("",)),
    (_IN_URL, ("@",)),
    (_WEBHOOK, ("hooks",)),
    (_SCHEME, ("bearer ", "basic ", "geniekey ", "authorization")),
    (_NAMED, ("pass", "pwd", "secret", "token", "sig=", "signature", "key")),
)
_STAND_IN = re.compile(r"[$%*/.~=:].*|[xX*.-]+|[A-Z]+(?:_[A-Z0-9]+)+|[A-Za-z_]\w*(?:\.[A-Za-z_]+)+|[\d:TZ.+-]{10,25}")
_WORDS = re.compile(r"[A-Za-z][a-z]*(?:[-_/.: ]?[A-Za-z][a-z]+)*[.!?:]?|[A-Z]+")


def mask_secrets(text: str) -> tuple[str, int]:
    """The text with each secret replaced by `[secret]`, and how many there were. Masking again finds none."""
    text, secrets = secrets_masked(text)
    return text, len(secrets)


def secrets_masked(text: str) -> tuple[str, list[str]]:
    secrets = []

    def masked(found: re.Match[str]) -> str:
        if found.re is not _SHAPED and not _is_secret(found):
            return found[0]
        secrets.append(found[2])
        return found[1] + MASK

    # Looking for a pattern's plain words first is many times faster than the pattern.
    folded = text.lower()
    for pattern, words in _PATTERNS:
        if any(word in folded for word in words):
            text = pattern.sub(masked, text)
    return text, secrets


def _is_secret(found: re.Match[str]) -> bool:
    """`token: expired` and `password=$DB_PASSWORD` are what an incident is about, and must stay searchable."""
    name, value = found[1].lower(), found[2]
    if value == MASK or value[0] in "<{" or _STAND_IN.fullmatch(value):
        return False
    if found.re in (_IN_URL, _WEBHOOK) or re.match(r"(?:pass|pwd).*(?:\w=|[\"'])$", name):
        return True
    if name.startswith("signature"):
        return name.endswith("=") and len(value) >= 20
    return not _WORDS.fullmatch(value) or (len(value) >= 20 and value.isalpha())
