"""How long importing 1,000 postmortems takes without embedding, beside another installation in the same run.

    python benchmarks/reading.py DATA/*postmortems/documents --baseline OLD/bin/incident-memory

The documents are copied, each copy with a line of its own, until there are enough.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path


def write_copies(folders: list[Path], count: int, target: Path) -> None:
    originals = sorted(file for folder in folders for file in folder.rglob("*") if file.is_file())
    for number, file in enumerate(islice(cycle(originals), count)):
        (target / str(number)).mkdir(parents=True)
        (target / str(number) / file.name).write_bytes(file.read_bytes() + f"\n\nCopy {number}.\n".encode())


def timed_import(command: Path, documents: Path, scratch: Path) -> float:
    """Prints both times, and returns the processor's, which other work on the machine disturbs less."""
    scratch.mkdir()
    settings = {"DB": scratch / "memory.db", "CACHE_DIR": scratch / "cache", "EMBEDDING_MODEL": "off"}
    environment = os.environ | {f"INCIDENT_MEMORY_{name}": str(value) for name, value in settings.items()}
    used, began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.monotonic()
    done = subprocess.run([command, "import", documents, "--json"], env=environment, capture_output=True, check=False)
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    created = json.loads(done.stdout)["created"]
    print(f"{command}: {created} created, {used:.1f} s of processor, {time.monotonic() - began:.1f} s in all")
    return used


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--baseline", type=Path, required=True, help="the other installation's command")
    parser.add_argument("--count", type=int, default=1_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        write_copies(arguments.folders, arguments.count, root / "documents")
        before = timed_import(arguments.baseline, root / "documents", root / "baseline")
        now = timed_import(Path(sys.executable).with_name("incident-memory"), root / "documents", root / "this")
    print(f"{now / before:.2f} times the baseline")
