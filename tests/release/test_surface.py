from pathlib import Path

from tests.release.surface import surface


def test_the_api_the_flags_and_the_routes_are_those_that_were_promised():
    promised = set(Path(__file__).with_name("surface.txt").read_text().splitlines())
    present = set(surface())
    assert not promised - present, "programs written against a release rely on these"
    assert not present - promised, "to promise these as well, list them: see surface.py"
