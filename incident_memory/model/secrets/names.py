"""Which names promise a secret: `DB_PASS` and `apiKey` do, `token_ttl` and `cache_key` do not."""

from enum import Enum
from functools import lru_cache

from incident_memory.model.secrets.values import compiled, matches


class Holds(Enum):
    """What a name promises, which sets how much its value must look like a secret."""

    PASSWORD = "any value, even a word: `DB_PASS`, `client_secret`"
    TOKEN = "a secret, or just the name of one: `token`, `secret`"
    KEY = "a secret only if it is random: `key`, `signature`"


# Every name below holds one of these, in lower case. Grouping them by first letter makes the scan faster.
CUE = (
    r"(?:p(?:ass|w|sk|in|epper|at\b)|s(?:ecret|ig|alt|ess)|c(?:red|ookie|ode|ommunity)"
    r"|token|key|auth|otp|hmac|jwt|encrypt)[\w-]*+"
)
# The rest match a name's words joined by spaces.
_NOT_SECRET = (
    r"(?:next|page|continuation|pagination|idempotency|fencing|lock|sync|resume|cancellation|max|request) token",
    r"(?:total|input|output|prompt|completion|num) token",
    r"(?:existing|pull|tls|external|sealed) secret",
    r"(?:public|pub|cache|partition|sort|foreign|idempotency|dedup|object|s \d|row|group|host|kms|issue|lock) keys?",
    r"(?:recv|reporter|gpg) keys?",
    r"(?:first|second|single|render|proxy|fastcgi|uwsgi|grpc) pass|nopasswd|oldpwd",
    r"(?:amz|goog) credential|set cookie",
)
_MEANINGS = {
    Holds.PASSWORD: (
        r".*(?:pass ?(?:word|wd|wort|phrase|code)|pwd|pword)|.+ (?:pass|pw)",
        r".*(?:require|store|key|ssh|db|root)pass|(?:root|bind|admin|db)pw|masterauth|(?:.* )?psk|.*erlang cookie",
        r".*(?:api|secret|access|private|account|license|encryption|signing|master|pre ?shared|unseal) ?key",
        r".*(?:client|app|api|jwt|session|shared|signing|webhook|consumer|cookie|auth|hmac) ?secret",
        r".*(?:api|auth|access|refresh|bearer|bot|private|session|security|vault|client) ?token",
    ),
    Holds.TOKEN: (
        r".*(?:secret|token)|pass|pw|.+ pat|.+ password (?:replica|primary|admin|root|staging|dev|test|ro|rw)",
        r"(?:.* )?(?:auth|creds?|credentials?|pin|t?otp|salt|pepper|community|jwt|encrypt)",
        r".*(?:app|application|auth|integration|routing|subscription|service|shared|admin|write|client) ?key",
        r".*(?:recovery|backup|access|auth|mfa|verification) code|.*(?:recovery|functions) key",
    ),
    Holds.KEY: (
        r".*keys?|(?:.* )?(?:sig|signature|hmac|tokens|cookie|code|session|[a-z]*sess(?:ion)?id)",
        r"(?:.* )?(?:password|secret|token|key) (?!.*\b(?:ids?|name|ref|arn|path|file|version|uid|sha|digest)\b).*",
    ),
}
_QUALIFIERS = r"(?: (?:\d+|v|base|value|data|string|str|plain|text|b|hex|hash|old|new|confirmation|prod|wo))*"
_ERROR = r"(?:invalid|expired|missing|bad|unknown|unexpected|malformed) .*"
# A word that counts as part of the name that follows it: "API key", "public key".
FIRST_WORD = (
    r"(?i)api|secret|access|private|license|account|client|signing|routing|integration|recovery|backup|unseal"
    r"|public|gpg|\w*reporter"
)


@lru_cache(maxsize=1024)
def holds(name: str) -> Holds | None:
    words = " ".join(compiled(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+").findall(name)).lower()
    if matches(f"(?:.* )?(?:{'|'.join(_NOT_SECRET)})", words):
        return None
    meant = (kind for kind, meanings in _MEANINGS.items() if matches(f"(?:{'|'.join(meanings)}){_QUALIFIERS}", words))
    kind = next(meant, None)
    if kind is Holds.TOKEN and matches(_ERROR, words):
        return Holds.KEY
    # An environment variable holds the thing itself, not its name.
    if matches(r"[A-Z0-9_]+_(?:SECRET|TOKEN|PIN|AUTH|SALT|CREDENTIALS)", name):
        return Holds.PASSWORD
    return Holds.TOKEN if kind is Holds.KEY and matches(r"[A-Z0-9_]+_KEY", name) else kind
