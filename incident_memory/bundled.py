"""Folders that sit at the top of the checkout and travel inside the wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent

MIGRATIONS = _ROOT / "alembic"
SEED_DATA = _ROOT / "seed_data"
