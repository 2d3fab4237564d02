"""Each form in which an alert or a log is pasted."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incident_memory.search.text.paste import read_paste

TROUBLE = "replication slot is inactive and the WAL directory keeps growing"
NOISE = [
    '192.0.2.7 - - [16/Sep/2026:21:59:23 +0000] "GET /login/session HTTP/1.1" 200 512 "-" "Mozilla/5.0"',
    "Sep 16 21:59:13 node-09 sshd[5206]: Accepted publickey for ops from 192.0.2.17 port 38660",
    "2026-09-16 21:59:14.120 INFO [mailer-1] c.e.Mail - mail queue drained",
    '{"time":"2026-09-16T21:59:19Z","level":"info","msg":"TLS certificate reloaded on the public gateway"}',
]
LINES = {
    "java": f"2026-09-16 21:59:15.001 ERROR [pool-2] c.e.db.Slots - {TROUBLE}",
    "json": json.dumps({"ts": 1789, "level": "error", "msg": TROUBLE, "trace_id": "83d1f00a77b2"}),
    "logfmt": f'ts=2026-09-16T21:59:15Z caller=slots.go:51 level=error msg="{TROUBLE}"',
    "klog": f"E0916 21:59:15.178612     234 slots.go:452] {TROUBLE}",
    "nginx": f"2026/09/16 21:59:21 [error] 31#31: *867 {TROUBLE}",
    "syslog": f"Sep 16 21:59:13 db-1 postgres[77]: ERROR: {TROUBLE}",
    "coloured": f"\x1b[31mERROR\x1b[0m {TROUBLE}",
}
LABELS = {"alertname": "SlotInactive", "severity": "critical", "namespace": "mail", "job": "gateway"}
ALERT = {
    "status": "firing",
    "labels": LABELS,
    "annotations": {"summary": TROUBLE},
    "generatorURL": "http://x.example/g",
}
ALERTS = {
    "alertmanager": json.dumps({"receiver": "oncall", "alerts": [ALERT], "commonLabels": LABELS}),
    "indented": json.dumps(ALERT, indent=2),
    "cut off": json.dumps(ALERT, indent=2)[:-30],
    "grafana": json.dumps({"ruleName": "SlotInactive", "state": "alerting", "message": TROUBLE, "orgId": 1}),
    "label list": "Labels:\n" + "".join(f" - {k} = {v}\n" for k, v in LABELS.items()) + f" - summary = {TROUBLE}",
    "selector": f'{{alertname="SlotInactive", job="gateway", severity="critical"}} {TROUBLE}',
    "slack": f"Alertmanager\nAPP  10:42 AM\n:fire: [FIRING:2] SlotInactive (mail gateway)\n@here *Summary:* {TROUBLE}\n"
    "*Severity:* `critical`\n<https://x.example/g>\n3 replies\nLast reply 2 hours ago\nView thread",
}
DESCRIBED = """Name:             thumbs-6d4cf56db6-x7k2p
Namespace:        mail
Node:             gateway-3/10.0.4.17
Containers:
  thumbs:
    State:          Waiting
      Reason:       CrashLoopBackOff
    Last State:     Terminated
      Reason:       OOMKilled
      Exit Code:    137
    Mounts:
      /var/run/tls from certificate (ro)
Events:
  Type     Reason   Age                From     Message
  Normal   Pulled   9m (x5 over 12m)   kubelet  Container image already present on machine
  Warning  BackOff  2m (x40 over 11m)  kubelet  Back-off restarting failed container
"""


@pytest.fixture
def wanted(history):
    return history.incidents.add("Database disk filled", description=f"The {TROUBLE}.", status="resolved").id


@pytest.mark.parametrize("line", LINES.values(), ids=LINES)
def test_the_telling_line_is_found_deep_in_a_log_and_shown_once_without_its_prefix(history, wanted, line):
    answer = history.search("\n".join([*NOISE * 100, line, *NOISE * 20, line]))
    assert (answer.verdict, answer.matches[0].incident.id, answer.used_lines) == ("seen_before", wanted, [TROUBLE])


@pytest.mark.parametrize("pasted", ALERTS.values(), ids=ALERTS)
def test_an_alert_is_read_without_its_furniture(history, wanted, pasted):
    answer = history.search(pasted)
    assert (answer.verdict, answer.matches[0].incident.id) == ("seen_before", wanted)
    assert " ".join(answer.used_lines) == f"SlotInactive {TROUBLE}"
    assert [match.is_precedent for match in answer.matches[1:]] == [False, False]


def test_a_described_pod_gives_its_reasons_and_warnings():
    paste = read_paste(DESCRIBED)
    lines = ["CrashLoopBackOff", "OOMKilled", "Exit Code: 137", "BackOff Back-off restarting failed container"]
    assert ([each.text for each in paste.symptoms], paste.codes) == (lines, ["exit code 137"])
    assert paste.places == ["thumbs-6d4cf56db6-x7k2p", "mail"]


def test_a_stack_trace_gives_what_was_raised():
    trace = (
        'Traceback (most recent call last):\n  File "/srv/mail.py", line 8, in send\n    queue.put(x)\nKeyError: tenant'
    )
    assert [each.text for each in read_paste(trace).symptoms] == ["KeyError: tenant"]


def test_an_exception_that_was_only_a_warning_is_not_the_signature(history):
    handled = "2026-09-16 21:59:10 WARN client left\nBrokenPipeError: [Errno 32] Broken pipe"
    assert history.search(f"{handled}\n{LINES['java']}").error_signature == TROUBLE


def test_output_without_times_or_levels_gives_its_first_line_and_its_trouble(history):
    built = [f"Compiling crate{'abcdefg'[n % 7] * (n % 9)} v1.{n}" for n in range(400)]
    answer = history.search("\n".join(["$ cargo build", *built, "Could not find libssl", *built]))
    assert answer.used_lines == ["$ cargo build", "Could not find libssl"]


@pytest.mark.parametrize("typed", ["Node: unreachable", "OpenSearch: node unreachable"])
def test_a_colon_in_a_few_words_makes_no_label_and_no_alert(history, typed):
    history.incidents.add("OpenSearch node unreachable", labels=["alertname=SearchNodeDown"], status="resolved")
    assert history.search(typed).verdict == "seen_before"


def test_a_status_alone_is_searched_for(history):
    history.incidents.add("Checkout gives 502", status="resolved")
    assert history.search("502").matches[0].is_precedent


def test_plain_words_are_used_as_they_stand(history):
    assert history.search("mail queue stuck").used_lines == []


def test_labels_and_links_alone_make_no_precedent(history):
    history.incidents.add("Refunds doubled", labels=["service=billing", "cluster=eu-main"], status="resolved")
    answer = history.search("service=billing cluster=eu-main https://grafana.example/d/refunds")
    assert (answer.verdict, answer.matches[0].incident.title) == ("no_precedent", "Refunds doubled")


PIECES = [*LINES.values(), *ALERTS.values(), DESCRIBED, '"', "\\ud800", "{", "=", "\n", " ", "[", ": ", "error"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(PIECES), st.integers(0, 90), st.integers(0, 400)), max_size=8))
def test_any_scrap_of_these_forms_reads_as_text_that_can_be_sent(scraps):
    paste = read_paste("".join(piece[start : start + length] or piece for piece, start, length in scraps))
    assert all(each.text.encode() and 0 < each.weight <= 1 for each in paste.symptoms)
