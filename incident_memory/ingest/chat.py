"""Finds the Slack exports among an import's files, and the incident that each channel belongs to."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import PurePath

from sqlmodel import Session

from incident_memory.errors import InvalidInputError, NotFoundError
from incident_memory.incidents.records import get_incident
from incident_memory.ingest.storing import incident_of_key
from incident_memory.ingest.tally import Tally
from incident_memory.model.imports import ImportOptions, Reading
from incident_memory.model.incident import ChatMessage, Incident, NewIncident
from incident_memory.sources import slack
from incident_memory.sources.files import SourceFile
from incident_memory.sources.slack import Channel

NAMED_WITHIN = timedelta(days=7)


class SlackFiles:
    def __init__(self, files: list[SourceFile], options: ImportOptions, tally: Tally) -> None:
        self._tally = tally
        self._days: defaultdict[str, list[SourceFile]] = defaultdict(list)
        for file in files:
            with tally.skipping(file.name, quietly=True):
                if file.suffixes & {".json"} and slack.is_day(file):
                    self._days[str(PurePath(file.name).parent)].append(file)
        roots = {PurePath(folder).parent for folder in self._days}
        self._lists = [file for file in files if self._days and PurePath(file.name).name in slack.LISTS]
        besides = [f for f in files if PurePath(f.name).name in slack.OTHER_FILES and PurePath(f.name).parent in roots]
        self.names = {file.name for group in (*self._days.values(), self._lists, besides) for file in group}
        named = (options.channel or "").lstrip("#")
        self._withheld = set() if options.private else {f for f in self._private() if PurePath(f).name != named}
        self.names |= {f.name for f in files if self._withheld.intersection(map(str, PurePath(f.name).parents))}

    def _private(self) -> list[str]:
        """If a list cannot be read, only what another shows to be public is taken as such."""
        unread = {file for file in self._lists if PurePath(file.name).name in slack.CONVERSATION_LISTS}
        listed: dict[str, bool] = {}
        for file in list(unread):
            with self._tally.skipping(file.name, quietly=True):
                for name, is_private in slack.read_privacy(file):
                    listed[name] = is_private or listed.get(name, False)
                unread.remove(file)
        names = {folder: PurePath(folder).name for folder in self._days}
        return [folder for folder, name in names.items() if listed.get(name, bool(unread) or slack.is_direct(name))]

    def folders(self, wanted: str | None) -> list[str]:
        found = [each for each in self._days if not wanted or PurePath(each).name == wanted.lstrip("#")]
        if wanted and not found:
            raise InvalidInputError(f'--channel: there is no Slack channel "{wanted}" in what was given')
        return found

    def channels(self, folders: list[str]) -> Iterator[Channel]:
        names: dict[str, str] = {}
        for file in self._lists:
            with self._tally.skipping(file.name):
                names |= slack.read_names(file)
        for folder in folders:
            if folder in self._withheld:
                asking = f"--channel {PurePath(folder).name} or --private imports it for every reader to see"
                self._tally.skip(folder, f"it is a private conversation; {asking}", failed=False)
                continue
            messages: list[ChatMessage] = []
            for file in self._days[folder]:
                with self._tally.skipping(file.name):
                    messages += slack.read_day(file, names)
            if messages:
                yield slack.channel_of(folder, messages)


def incident_named_by(session: Session, channel: Channel) -> Incident | None:
    """The one whose source names this channel, or whose id is in the channel's name and whose time fits."""
    if known := incident_of_key(session, f"channel:{channel.name}"):
        return get_incident(session, known)
    first, last = channel.chat[0].at, channel.chat[-1].at
    for prefix, number in re.findall(r"([a-z]+)[-_]?(\d+)", channel.name.lower()):
        for reference in (f"{prefix}-{number}", f"{prefix}{number}"):
            with suppress(NotFoundError, InvalidInputError):
                start = (incident := get_incident(session, reference.upper())).started_at
                if start and first and last and first - NAMED_WITHIN <= start <= last + NAMED_WITHIN:
                    return incident
    return None


def reading_of(channel: Channel, incident: Incident) -> Reading:
    return Reading(
        incident=NewIncident(title=incident.title, chat=channel.chat, timeline=channel.timeline),
        key=f"slack:{incident.uid}:{channel.name}",
        hints=[f"channel:{channel.name}"],
        place=channel.place,
        where=channel.place,
        partial=True,
        supplement=True,
    )
