"""The command, and what the server lets the extension do."""

import base64
import json
import logging
import shlex
import tempfile

import httpx
import pytest

import websim
from websim.server.pairing import ORIGIN

PROTECTED = "https://quayside-savings.example/sign-in"
SERVER_TOKEN = "a-token-of-the-server"


def token_in(folder):
    return json.loads((folder / "settings.json").read_text())["token"]


@pytest.fixture
def client(index_copy, tmp_path):
    """As the extension, of a server that has a token of its own and may not write."""
    with websim.serve(index_copy, port=0, token=SERVER_TOKEN) as server:
        token = token_in(websim.extension(index_copy, tmp_path / "extension").folder)
        headers = {"Origin": ORIGIN, "Authorization": f"Bearer {token}", "Sec-Fetch-Site": "none"}
        with httpx.Client(base_url=server.url, headers=headers, timeout=120, trust_env=False) as c:
            yield c


@pytest.fixture
def seen(index):
    picture = base64.b64encode(index.screenshot(PROTECTED)).decode()
    return {
        "picture": picture,
        "url": "https://kit.test/",
        "width": 1280,
        "lines": [],
        "fields": [],
    }


def test_the_command_needs_no_index_and_keeps_its_token_when_run_again(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran, folder = cli("extension", "--port", 8123), tmp_path / "websim-extension"
    assert ran.status == 0 and str(folder) in ran.err
    [command] = [shlex.split(line)[1:] for line in ran.err.splitlines() if "--index" in line]
    index = tmp_path / "protected.websim"
    assert command == ["serve", "--index", str(index), "--allow-write", "--port", "8123"]
    token = token_in(folder)
    assert (folder / "settings.json").stat().st_mode & 0o077 == 0
    assert not any(token.encode() in f.read_bytes() for f in index.iterdir() if f.is_file())
    assert cli("extension").status == cli("check", "-i", index).status == 0
    assert token_in(folder) == token


def test_a_folder_with_other_files_is_left_alone(cli, tmp_path):
    (folder := tmp_path / "mine").mkdir()
    (folder / "settings.json").write_text('{"token": "mine"}')
    ran = cli("extension", folder, "-i", tmp_path / "index")
    assert ran.status == 2 and "holds other files" in ran.err
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["mine", "settings.json"]


def test_the_token_opens_only_its_routes_and_only_to_the_extension(client, seen, index_copy):
    def status(path="/api/extension/hello", **headers):
        return client.post(path, headers=headers, json=seen).status_code

    assert status() == 200
    for origin in ("https://kit.test", "null", f"chrome-extension://{'a' * 32}"):
        assert status(Origin=origin) == 403
    assert status("/api/dedupe") == status("/api/extension/protect") == 403
    assert status("/api/dedupe", Origin=str(client.base_url)) == 401
    assert status(Authorization="Bearer wrong") == status(Authorization="") == 401
    websim.extension(index_copy, index_copy.parent / "another")
    assert status() == 401


def test_a_checked_page_leaves_no_trace(client, seen, index_copy, tmp_path, monkeypatch, caplog):
    def files():
        paths = (path for path in tmp_path.rglob("*") if "lock" not in path.name)
        return {path: path.stat().st_mtime_ns for path in paths}

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    caplog.set_level(logging.DEBUG)
    client.post("/api/extension/match", json=seen | {"url": "https://first.test/"})
    before = files()
    checked = client.post("/api/extension/match", json=seen).json()
    assert checked["original"]["url"] == PROTECTED
    assert client.post("/api/extension/similar", json=seen).json()[0]["url"] == PROTECTED
    assert files() == before
    assert "kit.test" not in caplog.text


def test_what_is_no_screenshot_of_a_web_page_is_refused(client, seen):
    line = {"text": "Sign in", "box": [0, 0, 80, 20]}
    for change in (
        {"picture": "not Base64"},
        {"picture": base64.b64encode(b"<h1>A page</h1>").decode()},
        {"picture": seen["picture"][:400]},
        {"url": "file:///sign-in.html"},
        {"width": 0},
        {"width": float("nan")},
        {"lines": [line] * 2001},
        {"lines": [line | {"text": "a" * 501}]},
        {"lines": [line | {"box": [0, 0, -1, 20]}]},
        {"lines": [line | {"box": [0, 0, float("inf"), 20]}]},
        {"fields": [{"type": "text", "label": "", "box": line["box"], "value": "typed"}]},
    ):
        body, kind = json.dumps(seen | change), {"Content-Type": "application/json"}
        assert client.post("/api/extension/match", content=body, headers=kind).status_code == 422
