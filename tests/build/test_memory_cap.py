import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

# These end at the time limit, or at the cap, whichever the machine reaches first.
SLOW = {"shadow.html", "endless.html"}


def test_input_past_each_size_limit_is_refused_under_a_memory_cap(tmp_path):
    from benchmarks.build.oversized import INPUTS, PAGE, capped_build, findings

    pages = tmp_path / "pages"
    pages.mkdir()
    (pages / "ordinary.html").write_text(PAGE)
    inputs = {name: one for name, one in INPUTS.items() if name not in SLOW}
    for name, (write, _) in inputs.items():
        write(pages / name)

    done = subprocess.run(capped_build(pages, tmp_path / "index"), capture_output=True, check=False)

    assert done.returncode == 3, done.stderr.decode()
    (report,) = json.loads(done.stdout)
    assert report["added"] == 2  # the ordinary page, and the one without its stylesheet
    for name, (_, expected) in inputs.items():
        assert expected in findings(report, name), name
