"""Which role each request needs. Whatever is not listed needs `read` to look and `write` to do anything else."""

import re

from incident_memory.model.access import Role

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
SIGNED_BY_SENDER = re.compile(r"/api/v1/(webhooks/\w+|slack/\w+)")
"""These check their sender's own secret."""
_PUBLIC = re.compile(r"/healthz|/sign-in|/sign-out|/static/.*")
_READS_BY_POST = re.compile(r"/|/mcp|/api/v1/search|.*/postmortem/(check|preview)")
"""MCP tools that change something check the role themselves."""
_ADMIN = re.compile(r"DELETE .*|POST .*/(delete|merge|unmerge)|POST (/api/v1)?/imports?(/.*)?")


def role_needed(method: str, path: str) -> Role | None:
    if _PUBLIC.fullmatch(path) or SIGNED_BY_SENDER.fullmatch(path):
        return None
    if method in SAFE_METHODS or _READS_BY_POST.fullmatch(path):
        return Role.READ
    return Role.ADMIN if _ADMIN.fullmatch(f"{method} {path}") else Role.WRITE
