import webbrowser
from pathlib import Path
from typing import Any

import click

import websim
from websim.cli import interrupts, options
from websim.cli.messages import say


@click.command("serve")
@options.index_option()
@click.option("--port", default=8000, show_default=True, help="0 takes any free one.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Others need a token.")
@click.option(
    "--token", envvar="WEBSIM_TOKEN", show_envvar=True, help="A secret that clients send."
)
@click.option("--allow-host", multiple=True, metavar="NAME", help="A name that it is reached by.")
@click.option("--allow-fetch", is_flag=True, help="Fetch the public URLs that requests name.")
@click.option("--allow-write", is_flag=True, help="Let requests add and remove pages.")
@click.option("--allow-game", is_flag=True, help="Store the game's rounds in the index.")
@click.option("--open", "open_", is_flag=True, help="Open the interface in your browser.")
@options.browser_options
def command(path: Path, open_: bool, **arguments: Any) -> None:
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
