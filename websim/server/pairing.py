"""Sets up the browser extension, and pairs it with an index by a token."""

import base64
import hashlib
import hmac
import json
import os
import secrets
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from websim.core.arguments import Name
from websim.core.errors import UsageError
from websim.index import Index
from websim.server.settings import DEFAULT_PORT

ROUTES = "/api/extension"  # all that its token opens
_FILES = Path(__file__).with_name("extension")
_SETTINGS = "settings.json"  # in the extension's folder
_TOKEN_HASH = "extension.sha256"  # in the index, so that a copy of that gives no token away


def _origin() -> str:
    """Chromium names an extension by its manifest's key: a hash, in the letters a to p."""
    key = base64.b64decode(json.loads((_FILES / "manifest.json").read_bytes())["key"])
    digits = hashlib.sha256(key).hexdigest()[:32]
    return "chrome-extension://" + "".join(chr(ord("a") + int(digit, 16)) for digit in digits)


ORIGIN = _origin()


@dataclass(frozen=True)
class Extension:
    """The `folder` to load in the browser, and the `command` that starts its server."""

    folder: Path
    index: Path
    command: str


def extension(
    path: Name = "protected.websim", folder: Name = "websim-extension", *, port: int = DEFAULT_PORT
) -> Extension:
    """Write the browser extension to `folder`, for a server of the index `path` on `port`.

    A missing index is created. Running it again updates the folder and keeps its token. An index
    answers only the folder that was set up last. Raises UsageError if `folder` holds other files.
    """
    path, folder = (Path(name).expanduser().resolve() for name in (path, folder))
    if not 0 < port < 1 << 16:
        raise UsageError(f"the port is {port}; give the one that the server will use, 1 to 65535")
    if path.is_relative_to(folder):
        raise UsageError(f"the index would be inside {folder}; give each a folder of its own")
    token = _token_in(folder) or secrets.token_hex(32)
    Index.open(path, create=True).close()
    (path / _TOKEN_HASH).write_text(_hash(token), encoding="ascii")

    command = _serve_command(path, port)
    settings = {"server": f"http://127.0.0.1:{port}", "token": token, "command": command}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _SETTINGS).touch(0o600)
    (folder / _SETTINGS).write_text(json.dumps(settings), encoding="ascii")
    shutil.copytree(_FILES, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    return Extension(folder, path, command)


def is_paired(index: Path, token: str) -> bool:
    """The file is read each time, so a running server knows of a new extension."""
    try:
        return hmac.compare_digest((index / _TOKEN_HASH).read_bytes(), _hash(token).encode())
    except OSError:
        return False


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _token_in(folder: Path) -> str | None:
    if not folder.exists() or not any(folder.iterdir()):
        return None
    try:
        settings = json.loads((folder / _SETTINGS).read_bytes())
        if settings.keys() == {"server", "token", "command"}:
            return str(settings["token"])
    except (FileNotFoundError, ValueError, AttributeError):
        pass
    raise UsageError(f"{folder} holds other files; name a new folder for the extension")


def _serve_command(index: Path, port: int) -> str:
    installed = shutil.which("websim", path=Path(sys.executable).parent)
    program = installed if installed and not shutil.which("websim") else "websim"
    words = [program, "serve", "--index", str(index), "--allow-write"]
    words += [] if port == DEFAULT_PORT else ["--port", str(port)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
