import subprocess
import sys
from pathlib import Path

from benchmarks.servers import Server

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
KNOWN_IDS = """
[[operations]]
include-path-regex = "/incidents/"
parameters = { id = "INC-55", version = 1 }
[[operations]]
include-path-regex = "/runbooks/"
parameters = { id = "RB-7" }
"""


def test_schemathesis_finds_no_500_and_no_reply_that_the_document_denies(memory, tmp_path):
    memory.imports.load_seed()
    memory.postmortems.draft("INC-55")
    (tmp_path / "schemathesis.toml").write_text(KNOWN_IDS)
    options = f"--checks {CHECKS} --phases fuzzing --max-examples 8 --seed 1 --exclude-method DELETE --no-color"
    with Server(memory.settings.db) as server:
        command = [Path(sys.executable).with_name("st"), "run", f"{server.url}/openapi.json", *options.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5000:]
