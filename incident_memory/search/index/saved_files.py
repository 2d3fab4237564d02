"""A store's saved indexes in the cache folder, of any format or model, and taking records out of them."""

from collections.abc import Collection
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from sqlmodel import Session

from incident_memory.search.index.segment import merge_segments
from incident_memory.search.index.snapshot import load_snapshot, save_snapshot
from incident_memory.store.database import revision_witness


def saved_indexes(session: Session, folder: Path) -> list[Path]:
    """A file is this store's if it names one of its revisions."""
    files = (file for noun in ("incidents", "runbooks") for file in folder.glob(f"{noun}-*.npz"))
    return [file for file in files if _is_of_store(session, file)]


def remove_records(file: Path, record_ids: Collection[str]) -> None:
    """It keeps its revision, since their tombstones follow anyway."""
    if not (saved := load_snapshot(file)):
        return
    kept = ~np.isin(saved.segment.facts["id"], [record_id.encode() for record_id in record_ids])
    if not kept.all():
        file.unlink(missing_ok=True)  # Should saving fail, no index is better than this one.
        save_snapshot(file, saved._replace(segment=merge_segments([saved.segment], [kept])))


def _is_of_store(session: Session, file: Path) -> bool:
    try:
        with file.open("rb") as opened, np.load(opened) as saved:
            return str(saved["witness"]) == revision_witness(session, int(saved["revision"]))
    except (OSError, EOFError, ValueError, KeyError, BadZipFile):
        return False
