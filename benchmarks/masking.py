"""Shows what masking takes out of real documents, and how many known secrets it finds.

    python benchmarks/masking.py [FOLDER ...] [--spellings FILE] [--hostile] [--baseline CHECKOUT]

Each hit in a folder is printed in context, for reading. --spellings scores a JSON Lines file of {"text", "secret"}:
a secret counts as masked when no six characters of it in a row are left. --hostile times repetitive inputs of 0.2 and
2 MB. --baseline names a checkout of release 0.1.0, whose rules are timed and scored beside today's.
"""

import argparse
import json
import runpy
import time
from pathlib import Path

from incident_memory.model.secrets import MASK, secrets_masked

HOSTILE = [
    *(
        "a",
        "a-",
        " ",
        "pass",
        "token=",
        "password: ",
        'password="',
        "password is ",
        "<password>",
        "key,\n",
        "eyJ",
        "sk-",
    ),
    *(
        "://a:",
        "mysql ",
        "curl -u ",
        "echo a ",
        "Cookie: a=b; ",
        "a:@tcp(",
        "-----BEGIN PRIVATE KEY-----",
        "| password ",
    ),
    *("kind: Secret\ndata:\n", "password=hunter2 ", "Bearer ", "token=$", "password (", "password for ", "login/"),
]


def timed(mask, texts):
    started = time.perf_counter()
    results = [mask(text) for text in texts]
    return results, time.perf_counter() - started


def texts_in(folder):
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        text = path.read_text(errors="replace")
        if path.suffix == ".jsonl":
            rows = [json.loads(line) for line in text.split("\n") if line]
            yield from ("\n".join(value for value in row.values() if isinstance(value, str)) for row in rows)
        else:
            yield text


def hits_in(text):
    """Each masked value with the text around it, found by laying the masked text over the original."""
    first, *rest = secrets_masked(text)[0].split(MASK)
    start = len(first)
    for kept in rest:
        end = text.find(kept, start + 1) if kept else len(text)
        yield text[max(0, start - 50) : start], text[start:end], kept[:20]
        start = end + len(kept)


def read(folder, rules):
    texts = list(texts_in(folder))
    for text in texts:
        for before, secret, after in hits_in(text):
            print(f"  {before!r} >>{secret[:60]!r}<< {after!r}")
    for name, mask in rules.items():
        results, seconds = timed(mask, texts)
        hits = sum(len(secrets) for _, secrets in results)
        print(f"{folder.name}, {name}: {hits} hits in {len(texts)} texts, {seconds:.2f} s")


def is_left(secret, text, masked):
    pieces = {secret[start : start + 6] for start in range(max(1, len(secret) - 5))}
    return any(masked.count(piece) > text.replace(secret, "\0").count(piece) for piece in pieces)


def score(path, rules):
    rows = [json.loads(line) for line in path.read_text().splitlines() if line]
    for name, mask in rules.items():
        missed = [row for row in rows if is_left(row["secret"], row["text"], mask(row["text"])[0])]
        print(f"{name}: {len(rows) - len(missed)} of {len(rows)} masked")
        if mask is secrets_masked:
            for row in missed:
                print(f"  missed: {mask(row['text'])[0]!r}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--spellings", type=Path)
    parser.add_argument("--hostile", action="store_true")
    parser.add_argument("--baseline", type=Path)
    arguments = parser.parse_args()
    rules = {"today": secrets_masked}
    if arguments.baseline:
        released = runpy.run_path(str(arguments.baseline / "incident_memory/model/secrets.py"))
        rules["0.1.0"] = released["secrets_masked"]
    for folder in arguments.folders:
        read(folder, rules)
    if arguments.spellings:
        score(arguments.spellings, rules)
    for unit in HOSTILE if arguments.hostile else []:
        small, large = (timed(secrets_masked, [unit * (size // len(unit))])[1] for size in (200_000, 2_000_000))
        print(f"{unit!r}: {small:.2f} s, {large:.2f} s", flush=True)


if __name__ == "__main__":
    main()
