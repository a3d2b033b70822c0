"""The server, and the browser extension that asks it."""

import webbrowser
from pathlib import Path
from typing import Any

import click

import websim
from websim.cli import interrupts, options
from websim.cli.messages import say
from websim.cli.options import flag, option


@click.command
@options.index_option()
@option("--port", "0 takes any free one.", default=8000)
@option("--host", "Others need a token.", default="127.0.0.1")
@option("--token", "A secret that clients send.", envvar="WEBSIM_TOKEN", show_envvar=True)
@option("--allow-host NAME", "A name that it is reached by.", multiple=True)
@flag("--allow-fetch", "Fetch the public URLs that requests name.")
@flag("--allow-write", "Let requests add and remove pages.")
@flag("--allow-game", "Store the game's rounds in the index.")
@click.option("--open", "open_", is_flag=True, help="Open the interface in your browser.")
@options.browser_options
def serve(path: Path, open_: bool, **arguments: Any) -> None:
    """Serve the web interface and the HTTP API.

    Without the --allow flags it reads only: it fetches nothing, and leaves the index as it is.
    """
    with websim.serve(path, **arguments) as server:
        try:
            url = server.url
            say(f"Serving {path} at {url} (API: {url}/openapi.json). Ctrl-C stops it.")
            if open_:
                webbrowser.open(url)
            server.wait()
        except KeyboardInterrupt:
            interrupts.acknowledge()


@click.command
@click.argument("folder", type=options.FOLDER, default="websim-extension")
@options.index_option(required=False)
@option("--port", "The port that the server will use.", default=8000)
def extension(folder: Path, path: Path | None, port: int) -> None:
    """Write the browser extension to FOLDER (default: websim-extension).

    It warns of pages that imitate those in the index (default: protected.websim), which is created
    if it is missing. Run this again after an upgrade of websim.
    """
    written = websim.extension(path or "protected.websim", folder, port=port)
    say("The extension is ready.")
    say()
    say("1. Start its server, and leave that running:")
    say(f"     {written.command}")
    say("2. In Chromium, Chrome or Edge, open chrome://extensions and turn on Developer mode.")
    say("3. Click Load unpacked, and choose this folder:")
    say(f"     {written.folder}")
    say("4. Open a sign-in page that you trust, click websim's icon, and then Protect this page.")
