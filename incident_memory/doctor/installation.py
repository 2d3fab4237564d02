"""Checks of what runs here."""

import shutil
import stat
import tempfile
from pathlib import Path

from incident_memory.memory import IncidentMemory
from incident_memory.model.operations import Finding, Health
from incident_memory.model.phrasing import counted
from incident_memory.owner_only import make_folder
from incident_memory.settings.search import NO_MODEL

_LEAST_FREE = 200 * 2**20


def store(memory: IncidentMemory) -> Finding:
    name = memory.operations.store_name
    if not memory.operations.store_exists:
        return Health.OFF, f"nothing is stored yet; it will be {name}", "`incident-memory import` starts the store."
    memory.operations.check_store()
    held = memory.operations.search_status()
    if Path(name).is_file() and Path(name).stat().st_mode & stat.S_IROTH:
        return Health.WARNING, f"{name} can be read by every user of this machine", f"Run `chmod o= {name}*`."
    if Path(name).is_file() and (free := shutil.disk_usage(name).free) < _LEAST_FREE:
        return Health.WARNING, f"{name} has only {free // 2**20} MB left to grow", "Free some space on its disk."
    return Health.OK, f"{name} holds {counted(held.incidents, 'incident')} and {counted(held.runbooks, 'runbook')}"


def index_folder(memory: IncidentMemory) -> Finding:
    folder = memory.settings.cache_dir
    make_folder(folder)
    with tempfile.TemporaryFile(dir=folder):
        return Health.OK, str(folder)


def embedding_model(memory: IncidentMemory) -> Finding:
    status, name = memory.operations.search_status(), memory.settings.embedding_model
    if name.lower() == NO_MODEL:
        return Health.OFF, "search is lexical only", "Unset embedding_model to search by meaning too."
    if status.why_no_model:
        fix = "Run `incident-memory index` with a network, or set embedding_model to a local folder."
        return Health.WARNING, f"search is lexical only: {status.why_no_model}", fix
    if status.unembedded:
        return Health.WARNING, f"{counted(status.unembedded, 'record')} still to embed", "Run `incident-memory index`."
    return Health.OK, name


def access(memory: IncidentMemory) -> Finding:
    standing = [token for token in memory.access.tokens() if not token.revoked_at]
    create = "`incident-memory token create NAME` makes a token."
    is_guarded = memory.access.is_guarded()
    if not (is_guarded or memory.settings.public_url):
        return Health.OFF, "no tokens, so the server serves this machine only", create
    if not (standing or memory.settings.sso_proxies):
        why = "the store is guarded" if is_guarded else "public_url is set"
        return Health.WARNING, f"{why} and no token stands, so the server lets nobody in", create
    return Health.OK, counted(len(standing), "token") + (", and single sign-on" if memory.settings.sso_proxies else "")


def procedure(memory: IncidentMemory) -> Finding:
    memory.live.procedure()
    return Health.OK, str(memory.settings.procedure or "the default one")


def ledger(memory: IncidentMemory) -> Finding:
    found = memory.ledger.verify()
    if not found.ok:
        return Health.FAILED, counted(len(found.problems), "problem"), "`incident-memory ledger verify` names each."
    return Health.OK, f"{counted(found.chains, 'chain')} intact, under {'HMAC' if found.keyed else 'SHA-256'}"


def secrets(memory: IncidentMemory) -> Finding:
    if memory.operations.is_unscrubbed:
        found = "an earlier release may have stored some; they are masked whenever they are read"
        return Health.WARNING, found, "`incident-memory scrub` masks them in the store."
    return Health.OK, "masked before they are stored"


def queue(memory: IncidentMemory) -> Finding:
    backlog = memory.jobs.backlog()
    if backlog.failed:
        fix = "Mend the cause; `incident-memory triage INCIDENT` does the work again."
        return Health.WARNING, f"{counted(backlog.failed, 'job')} given up: {backlog.failures[0].error}", fix
    return Health.OK, f"{counted(backlog.waiting, 'job')} waiting"
