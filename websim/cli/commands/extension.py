from pathlib import Path

import click

import websim
from websim.cli import options
from websim.cli.messages import say


@click.command("extension")
@click.argument(
    "folder", type=click.Path(file_okay=False, path_type=Path), default="websim-extension"
)
@options.index_option(required=False)
@click.option("--port", default=8000, show_default=True, help="The port that the server will use.")
def command(folder: Path, path: Path | None, port: int) -> None:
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
