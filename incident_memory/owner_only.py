"""Files and folders that only their owner can read, whatever the umask."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

FILE_MODE = 0o600
FOLDER_MODE = 0o700


def make_folder(folder: Path) -> None:
    """With each missing parent. One that exists is somebody's choice, and stays as it is."""
    for each in reversed([folder, *folder.parents]):
        if not each.is_dir():
            each.mkdir(FOLDER_MODE, exist_ok=True)


def make_file(path: Path) -> None:
    """One that exists is not even opened: closing it would drop this process's SQLite locks on it."""
    make_folder(path.parent)
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, FILE_MODE))


def restrict(paths: Iterable[Path]) -> None:
    """Takes others' permissions away, where they are ours to change."""
    for path in paths:
        with suppress(OSError):
            if not path.is_symlink() and (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & FOLDER_MODE)
