"""Secrets that show by their place: in an address, a header, a command line, a statement or a table."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from incident_memory.model.secrets.names import Holds, holds
from incident_memory.model.secrets.values import (
    VALUE,
    Span,
    compiled,
    is_literal,
    is_opaque,
    is_password,
    is_random,
    is_word,
    match_nearby,
    matches,
    value_span,
)


class Place(NamedTuple):
    """`pattern` is tried where a cue starts. It holds `VALUE` or a group `secret`, which must pass `accepts`."""

    example: str
    cues: str
    pattern: str
    accepts: Callable[[str], bool] = is_literal


_START = r"(?<![\w.-])"
_OTHER_COMMAND = r"(?:ssh|scp|mkdir|docker|kubectl|ls|cp|ps|grep|find|tar|rsync|sudo|curl|psql|tee|uname)\s"
_ARGUMENTS = rf"(?:\s++(?![|;&`]|{_OTHER_COMMAND})\S{{1,300}}+(?<![;`])){{0,24}}?\s++"
_USER = r"""["']?[^\s:"']{0,100}+:"""
_OPTION = r"(?:\s+|=)"


def _command(example: str, tools: str, option: str, accepts: Callable[[str], bool] = is_password) -> Place:
    return Place(
        example, tools, rf"{_START}(?<!-u\s)(?<!--name\s)[\w.-]{{1,30}}+{_ARGUMENTS}(?:{option}){VALUE}", accepts
    )


def _is_not_port(value: str) -> bool:
    return is_password(value) and not matches(r"\d{1,5}|[\d.]+(?::\d+)+", value)


def _is_more_than_a_word(value: str) -> bool:
    return is_password(value) and not is_word(value) and "=" not in value.rstrip("=")


def _is_credential(value: str) -> bool:
    return is_opaque(value) or is_random(value)


PLACES = {
    "URL": Place(
        "postgres://app:X@db/app",
        "://",
        r"://[^\s/:\[]{0,100}+:(?!\d{1,5}[/?,\"'])(?P<secret>(?:[^\s/\"]{1,200}|(?:(?!://)[^\s@\"]){1,200}+))@[\w\[$<{/]",
    ),
    "URL with a token for a user": Place(
        "https://X@git.example", "://", r"://(?P<secret>[\w-]{16,200}+):?@", is_random
    ),
    "Oracle login": Place(
        "sqlplus app/X@db",
        "sqlplus expdp impdp rman thin:",
        r"(?:thin:|\w+\s+(?:-\w+\s+|target\s+)?)\w{1,40}/(?P<secret>[^\s@]{1,100}+)",
    ),
    "webhook": Place(
        "https://hooks.slack.com/services/X",
        "hooks.slack.com/ /api/webhooks/ /incomingwebhook/ /hooks/catch/ .pagerduty.com/integration/ hc-ping.com/",
        r"(?i:hooks\.slack\.com/(?:services|workflows|triggers)/|/api/webhooks/(?=\d)|/incomingwebhook/|/hooks/catch/"
        r"|\.pagerduty\.com/integration/|hc-ping\.com/)(?P<secret>[\w/-]{12,}+)",
    ),
    "authorization header": Place(
        "Authorization: Token X",
        "authorization",
        r"""\w{13}\\?["']?\]?\s*[:=,]\s*\[?\\?["']?(?!AWS4)(?:[A-Za-z-]{3,20}\s+)?(?:token=)?"""
        r"(?P<secret>[\w+/=.~:!@#$%&*^|-]++)(?<![.:])",
        _is_credential,
    ),
    "authorization header with a known scheme": Place(
        "Authorization: Bearer X",
        "authorization",
        rf"""\w{{13}}["']?:\s*+["']?(?i:bearer|basic)\s++{VALUE}""",
        _is_more_than_a_word,
    ),
    "authorization scheme": Place(
        "Bearer X",
        "bearer basic geniekey ssws",
        rf"{_START}[A-Za-z]{{4,8}}\s++(?!auth|token)(?P<secret>[\w+/=.~!@#$%&^|-]{{7,}}[\w=])",
        _is_credential,
    ),
    "user and password": _command(
        "curl -u app:X", "curl wget xh", rf"(?:-[a-zA-Z]{{0,4}}[uU]\s*|--(?:proxy-)?user{_OPTION}){_USER}", is_literal
    ),
    "HTTPie": Place("http -a app:X", "-a --auth", rf"{_START}-(?:a|-auth){_OPTION}\w{{1,40}}:{VALUE}", is_opaque),
    "attached -p": _command("mysql -pX", "mysql mariadb mycli 7z", r"-p(?!\s|rotocol|\d+:\d)", is_literal),
    "-p": _command(
        "sshpass -p X",
        "sshpass login mongo cqlsh mosquitto_ rabbitmqadmin cypher-shell couchbase",
        r"-p[\s=]*+",
        _is_not_port,
    ),
    "-p beside a user": Place(
        "tool -u app -p X",
        "-u",
        rf"{_START}-(?:[uU]\s*|-user(?:name)?{_OPTION})\S{{1,60}}+\s+-[pP]\s+{VALUE}",
        is_opaque,
    ),
    "-P": _command("sqlcmd -P X", "sqlcmd bcp ipmitool mosquitto_ isql tsql zip unzip", r"-P\s*"),
    "-a": _command("redis-cli -a X", "redis-cli redis-bench valkey-cli keydb-cli", r"-a\s+|AUTH\s+|--pass\s+"),
    "-w": _command("ldapsearch -w X", "ldap generic-password", r"-w\s*"),
    "SNMP": _command("snmpwalk -c X", "snmp", r"-[cA]\s+"),
    "SNMP privacy": _command("snmpwalk -X X", "snmp", r"-X\s+"),
    "OpenSSL": Place("openssl rsa -passin pass:X", "pass:", rf"(?<=[\s=])pass:{VALUE}"),
    "OpenSSL cipher": _command("openssl enc -k X", "openssl", r"-[kK]\s+"),
    "Samba": _command("smbclient -U app%X", "smbclient rpcclient", r"-U\s*[^\s%]{1,60}%"),
    "etcd": _command("etcdctl --user root:X", "etcdctl", rf"--user{_OPTION}{_USER}"),
    "user then password": Place(
        "rabbitmqctl add_user app X",
        "add_user change_password authenticate_user htpasswd",
        rf"(?:\w+_\w+|htpasswd\s+-(?:\w*n\w*b\w*|\w*b\w*n\w*)|htpasswd\s+-\w*b\w*\s+\S++)\s+\S++\s+{VALUE}",
        is_password,
    ),
    "Redis and SMTP": Place(
        "AUTH X", "auth", rf"{_START}(?:AUTH|(?<=>\s)auth)\"?\s+(?:PLAIN\s+|LOGIN\s+|[a-z]+\s+)?{VALUE}", _is_credential
    ),
    "Redis ACL": _command("ACL SETUSER app on >X", "setuser", ">"),
    "ssh-keygen": _command("ssh-keygen -N X", "ssh-keygen", r"-[NP]\s+"),
    "lftp": _command("lftp -u app,X", "lftp", r"-u\s+[^\s,]{1,60},"),
    "MinIO": Place("mc alias set s3 URL app X", "alias", rf"alias\s+set\s+(?:\S++\s+){{3}}{VALUE}", _is_credential),
    "Kubernetes literal": Place(
        "--from-literal=db=X", "--from-literal", rf"--from-literal[=\s][\"']?[\w.-]++={VALUE}", is_opaque
    ),
    "a secret store's value": _command(
        "az keyvault secret set --value X", "keyvault put-parameter", rf"--value{_OPTION}"
    ),
    "Windows": Place(
        "net user app X", "/user: net", rf"{_START}(?:/user:|net\s+user\s+)\S++\s+{VALUE}", _is_credential
    ),
    "PowerShell": Place(
        "ConvertTo-SecureString X", "convertto-securestring", rf"\S++\s++(?:-\w++\s++){{0,3}}+(?!-){VALUE}", is_password
    ),
    "value before its name": Place(
        "- value: X\n  name: DB_PASSWORD",
        "value:",
        rf"(?<=-\s)value:\s+{VALUE}\s+name:\s+\w*(?:PASSWORD|PASS|SECRET|TOKEN|_KEY)\b",
    ),
    "Vault AppRole": Place(
        "secret_id=X", "secret_id", r"""(?i:secret_id)["']?[\s:=]++["']?(?P<secret>[A-Za-z0-9-]{32,}+)""", is_random
    ),
    "Vault": Place(
        "vault operator unseal X",
        "unseal login",
        rf"(?i:unseal(?:\s+key\s+\d+:)?|login)\s+{VALUE}",
        is_random,
    ),
    "piped in": Place(
        "echo X | docker login --password-stdin",
        "echo printf",
        rf"\w{{4,6}}\s+(?:-n\s+)?(?:[\"']?\w{{1,40}}:)?{VALUE}[\"']?\s*\|\s*(?:sudo\s+)?"
        r"(?:chpasswd|-S\b|passwd|kinit|(?:\S{1,100}+\s+){1,8}?--(?:password-stdin|with-token))",
    ),
    "SQL": Place(
        "CREATE USER app IDENTIFIED BY 'X'",
        "identified",
        rf"(?:IDENTIFIED\s+(?:WITH\s+\w+\s+)?(?:BY|AS)\s+(?!PASSWORD)"
        rf"|identified\s+(?:with\s+\w+\s+)?by\s+(?='|\"[^\s\"]+\"\s*;|[^\s;]*\d[^\s;]*+;)){VALUE}",
    ),
    "network device": Place(
        "enable secret 5 X", "secret password", rf"(?:secret|password)\s+[05789]\s+{VALUE}", _is_credential
    ),
    "SNMP community": Place("snmp-server community X", "snmp-server", rf"snmp-server\s+community\s+{VALUE}"),
    "netrc": Place(
        "machine db login app password X",
        "machine",
        rf"machine\s+\S++\s+login\s+\S++\s+password\s+{VALUE}",
        is_password,
    ),
    "named afterwards": Place(
        "use X as the password",
        "use try",
        rf"{_START}\w{{3}}\s+{VALUE}\s+(?:as|for)\s+(?:the\s+|your\s+)?(?:\w+\s+)?password",
        is_opaque,
    ),
    "pgpass": Place(
        "db:5432:app:app:X", ":5432: :6432: :*:", r":(?:\d+|\*):[\w*-]{1,60}:[\w*-]{1,60}:(?P<secret>\S{1,200}+)"
    ),
    "login in a sentence": Place(
        "log in with admin / X",
        "login creds credentials log sign",
        r"(?i:(?:log|sign)\s*in|creds|credentials)(?:\s+(?:for|to)\s+\S++)?(?::|\s+(?:with|as|is|are):?)\s+"
        rf"[\w.@-]{{2,60}}+(?:\s*/\s*|:){VALUE}",
        is_opaque,
    ),
    "user and password in code": Place(
        'auth=("app", "X")',
        "auth login( credential( credentials( getconnection(",
        rf"""\w{{4,13}}\s*=?\s*\((?:[^\s,()]{{1,200}}+,\s*)?["'][^"']{{1,60}}["'],\s*(?=["'][^"']++["']\)){VALUE}""",
    ),
}
_BY_CUE: dict[str, list[Place]] = {}
for _place in PLACES.values():
    for _cue in _place.cues.split():
        _BY_CUE.setdefault(_cue, []).append(_place)


def find(text: str, folded: str) -> Iterator[Span]:
    for cue in [cue for cue in _BY_CUE if cue in folded]:
        for place in _BY_CUE[cue]:
            yield from _at_cue(text, folded, cue, place)
    for cue, finder in (("@", _in_dsn), ("cookie", _in_cookies), ("-b ", _in_cookies), ("secret", _in_manifests)):
        if cue in folded:
            yield from finder(text)
    if "|" in text or "," in text or "\t" in text:
        yield from _in_columns(text, folded)


def _at_cue(text: str, folded: str, cue: str, place: Place) -> Iterator[Span]:
    start = folded.find(cue)
    while start >= 0:
        if found := match_nearby(place.pattern, text, start):
            span = found.span("secret") if "secret" in found.re.groupindex else value_span(found)
            if place.accepts(text[span[0] : span[1]]):
                yield span
        start = folded.find(cue, found.end() if found else start + 1)


def _accepted(pattern: str, text: str, within: Span, accepts: Callable[[str], bool]) -> Iterator[Span]:
    for found in compiled(pattern).finditer(text, *within):
        if accepts(found["secret"]):
            yield found.span("secret")


def _in_dsn(text: str) -> Iterator[Span]:
    """`app:X@tcp(db:3306)/app`"""
    done = 0
    for host in compiled(r"@(?:(?:tcp|unix)?\([\w/.:-]+\)|[\w.-]++:\d{2,5}\b)").finditer(text):
        within = max(done, host.start() - 150), host.start()
        yield from _accepted(r"(?<![\w./:-])(?!jdbc:)[\w.-]++:(?!//)(?P<secret>[^\s\"']++)\Z", text, within, is_literal)
        done = host.end()


def _in_cookies(text: str) -> Iterator[Span]:
    """`Cookie: theme=dark; sid=X`"""
    header = r"""(?:[Cc](?i:ookies?)|-b(?=\s+["']))["']?(?:\s*[:=]\s*|\s+)["']?((?:[\w.-]++=[^\s;"']*+(?:;\s*)?)++)"""
    for found in compiled(header).finditer(text):
        for cookie in compiled(r"([\w.-]++)=([^\s;]*)").finditer(text, *found.span(1)):
            name, value = cookie.groups()
            accepts = is_password if matches(r"(?i).*(?:sess|sid|auth|token|jwt).*", name) else is_opaque
            if accepts(value) and name.lower() not in ("domain", "path", "expires", "max-age", "samesite"):
                yield cookie.span(2)


def _in_manifests(text: str) -> Iterator[Span]:
    """Every value under the `data:` of a Kubernetes Secret, whatever its name."""
    if not compiled(r"""kind"?:\s*"?Secret\b""").search(text):
        return
    for document in compiled(r"(?s)(?:(?!\n---).)++").finditer(text):
        if compiled(r"""kind"?:\s*"?Secret\b""").search(text, *document.span()):
            blocks = r"""(?m)^( *+)(?:data|stringData):[ \r]*((?:\n\1 .*)+)|"(?:data|stringData)":\s*\{([^{}]*)"""
            for block in compiled(blocks).finditer(text, *document.span()):
                entry = r"""[\w"]: *["']?(?P<secret>[^\s"',][^\r\n"']*)"""
                yield from _accepted(entry, text, block.span(2 if block[2] else 3), is_literal)


def _in_columns(text: str, folded: str) -> Iterator[Span]:
    """The cells under a heading such as `Password`, in a Markdown table, psql's output or CSV."""
    done = 0
    for heading in compiled(r"(?:password|secret|token|key)(?=\** *(?:[|,\t]|\r?\n))").finditer(folded):
        if heading.start() < done:
            continue
        start, done = text.rfind("\n", 0, heading.start()) + 1, text.find("\n", heading.start())
        if done < 0:
            return
        header = text[start:done]
        bar = next((bar for bar in "|\t," if bar in header), None)
        if not bar or not matches(r"[\w |*\t\r-]+|[\w\r]+(?: \w+){0,2}(?:,\w+(?: \w+){0,2})+\r?", header):
            continue
        columns = [holds(cell.strip("* \r")) for cell in header.split(bar)]
        while (row := compiled(r"\n(.*)").match(text, done)) and (bar in row[1] or "-+-" in row[1]):
            yield from _in_row(row[1].split(bar), row.start(1), columns)
            done = row.end()


def _in_row(cells: list[str], start: int, columns: list[Holds | None]) -> Iterator[Span]:
    for cell, kind in zip(cells, columns, strict=False):
        value = cell.strip(" \r`")
        if kind and (is_random(value) if kind is Holds.KEY else is_opaque(value)):
            yield start + cell.index(value), start + cell.index(value) + len(value)
        start += len(cell) + 1
