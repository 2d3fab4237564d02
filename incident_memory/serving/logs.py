"""The server's log: one JSON object a line, on standard error."""

import json
import logging
from datetime import UTC, datetime

from incident_memory.model.secrets import mask_secrets


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": mask_secrets(super().format(record))[0],
        }
        return json.dumps(line | getattr(record, "facts", {}))


def log_as_json() -> None:
    """Libraries are heard from warnings up: below that, HTTP clients log URLs, and Slack's URL is its secret."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("incident_memory").setLevel(logging.INFO)
