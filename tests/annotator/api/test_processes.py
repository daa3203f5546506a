"""The API in a script of its own."""

import socket
import subprocess
import sys
import time

import pytest

from annotator.api import UserError
from benchmarks.live import HOST, Visitor, free_port

# It has no `__main__` guard, no `with`, and a pool large enough to be drawn in another process.
SCRIPT = """
import sys
import numpy as np
from annotator.api import Blindmark
from annotator.rating import sampling

sampling._QUICK_POOL = 0
print("started")
bm, noise = Blindmark(sys.argv[1]), np.random.default_rng(0).random((8, 16, 16))
server = bm.serve(int(sys.argv[2]))
assert Blindmark(sys.argv[1]).serve() is server
bm.add_explanations("cams", images=noise, maps={"cam": noise}, predictions=range(8))
design = {"kind": "rating", "title": "Pilot", "runs": ["cams"], "protocol": "heatmap"}
study = bm.create_study(design | {"participants": 1}, open=True)
print(study.links["P1"], server.setup_link, "torch" in sys.modules, flush=True)
server.wait()
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def test_a_script_serves_without_torch_and_its_server_dies_with_it(home, tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, script, home.root, str(port := free_port())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "started\n"
            link, setup, has_torch = process.stdout.readline().split()
            with Visitor(link) as visitor:
                assert b"Pilot" not in visitor.send("GET", setup.removeprefix(home.address))
                visitor.submit(link.removeprefix(f"http://{HOST}:{port}"))
        finally:
            process.kill()
    assert has_torch == "False"
    deadline = time.monotonic() + 30
    while is_listening(port) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_listening(port)


def test_a_taken_port_is_refused(bm):
    with socket.create_server((HOST, 0)) as other, pytest.raises(UserError, match="another port"):
        bm.serve(other.getsockname()[1])
