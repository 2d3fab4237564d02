import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2

STUCK_SERVER = """
import sys, threading
from incident_memory.cli import main
from incident_memory.memory.incidents import Incidents
from incident_memory.serving import stopping

def stuck(*_):
    print("stuck", file=sys.stderr, flush=True)
    threading.Event().wait()

Incidents.get, stopping.DRAIN_SECONDS, stopping.EXIT_SECONDS = stuck, 1, 2
main()
"""


def test_a_request_that_never_ends_does_not_keep_the_server_from_stopping():
    command = [sys.executable, "-c", STUCK_SERVER, "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, ThreadPoolExecutor() as pool:
        try:
            url = next(line for line in server.stderr if line.startswith("Serving on")).split()[2]
            pool.submit(httpx2.get, f"{url}/api/v1/incidents/INC-1", timeout=120, trust_env=False)
            next(line for line in server.stderr if line == "stuck\n")
            server.terminate()
            assert server.wait(120) == 0
        finally:
            server.kill()
