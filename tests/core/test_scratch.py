import os
import signal
import subprocess
import sys
import time

import psutil

from websim.core.scratch import Scratch

HOLDER = """
import time
from websim.core.scratch import Scratch
scratch = Scratch()
(scratch.path / "upload").write_text("private")
print(scratch.path, flush=True)
time.sleep(600)
"""


def test_closing_leaves_no_folder_and_no_process():
    before = set(psutil.Process().children())
    with Scratch() as folder:
        (folder / "file").write_text("x")
    assert not folder.exists()
    assert set(psutil.Process().children()) <= before


def test_a_forked_child_leaves_the_folder_to_its_parent():
    script = """
import os, sys
from websim.core.scratch import Scratch
with Scratch() as folder:
    if not os.fork():
        sys.exit()
    os.wait()
    print(folder.exists())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"


def test_a_folder_goes_when_its_process_group_is_killed(tmp_path):
    env = os.environ | {"TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", HOLDER]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, start_new_session=True) as held:
        held.stdout.readline()
        assert list(tmp_path.glob("*/upload"))
        os.killpg(held.pid, signal.SIGKILL)
    deadline = time.monotonic() + 60
    while any(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(tmp_path.iterdir())
