"""Copies a page that is open in Playwright: its DOM, and the resources that its browser holds.

The DOM of Chromium's own MHTML snapshot lacks the styles of shadow trees, and reorders the others.
The code is written once for both of Playwright's APIs: with the sync one, no `await` suspends.
"""

import base64
import contextlib
import email
import inspect
import re
from collections.abc import AsyncIterator
from importlib.resources import files
from typing import Any, cast
from urllib.parse import urljoin

from websim.core.capture import first_line
from websim.core.errors import SourceError, UsageError
from websim.core.identity import digest_of

_SCRIPT = files(__package__).joinpath("snapshot.js").read_text("utf-8")
_LOST_VALUE = b": ;"  # what a stylesheet in MHTML has left of some shorthands with `var()`
_SERVED = re.compile(r"https?:|/|frame-")  # not an extension's resources, for example
_ADDRESSES = ("http:", "https:", "file:")
Snapshot = tuple[str, str | None, dict[str, bytes]]  # the HTML, its URL and its resources


def snapshot_sync(page: Any) -> Snapshot:
    try:
        snapshot(page).send(None)
    except StopIteration as finished:
        return cast(Snapshot, finished.value)
    raise AssertionError("the sync API suspended")


async def snapshot(page: Any) -> Snapshot:
    if page.is_closed():
        raise UsageError("the Playwright page is closed; give it to websim before you close it")
    try:
        held = await _held_resources(page)
        # A file goes by its path, since no page is rendered at a `file:` URL.
        resources = {url.removeprefix("file://"): body for url, body in held.items()}
        html = await _html_of(page.main_frame, resources)
    except Exception as error:
        raise SourceError(
            f"{page.url[:200]}: cannot copy the open page ({first_line(error)}); "
            "open it in Chromium, and wait until it has loaded"
        ) from error
    for url in [url for url in resources if url.startswith("blob:")]:  # the renderer serves none
        name = f"https://blobs.invalid/{digest_of(resources[url])}"
        html, resources[name] = html.replace(url, name), resources.pop(url)
    resources = {name: body for name, body in resources.items() if _SERVED.match(name)}
    return html, page.url if page.url.startswith(_ADDRESSES) else None, resources


async def _html_of(frame: Any, resources: dict[str, bytes]) -> str:
    """Adds the frames within it to `resources`, each beside its own URL, for its relative links."""
    frames = []
    for child in frame.child_frames:
        if not child.url:  # a lazy frame that has not loaded would never answer
            continue
        with contextlib.suppress(Exception):  # adverts come and go meanwhile
            body = (await _html_of(child, resources)).encode(errors="replace")
            base = await _result(child.evaluate("document.baseURI"))
            name = urljoin(base, f"frame-{digest_of(body)}.html").removeprefix("file://")
            resources[name] = body
            frames.append([await _result(child.frame_element()), name])
    return str(await _result(frame.evaluate(_SCRIPT, frames)))


async def _held_resources(page: Any) -> dict[str, bytes]:
    """Stylesheets from an MHTML snapshot, images from the resource tree, and fonts from Playwright,
    since each is the one place that keeps them."""
    async with _session(page, page) as session:
        mhtml = (await _result(session.send("Page.captureSnapshot")))["data"]
    # The headers before this one hold the title, which Chromium does not always fold.
    message = email.message_from_string(mhtml[mhtml.index("\nMIME-Version:") + 1 :])
    held = {
        part["content-location"]: cast(bytes, part.get_payload(decode=True))
        for part in message.walk()
        if part.get_content_type() == "text/css" and part["content-location"]
    }
    sheets, fonts = list(held), set[str]()
    for frame in page.frames:
        with contextlib.suppress(Exception):  # only the top frame of each process has a session
            async with _session(page, frame) as session:
                fonts |= await _read_resource_tree(session, sheets, held)
    for request in await _result(page.requests()) if hasattr(page, "requests") else ():
        if request.url in fonts:
            with contextlib.suppress(Exception):  # the renderer counts it as missing
                held[request.url] = await _result((await _result(request.response())).body())
    for url in sheets:  # no script defines custom elements again, and pages hide undefined ones
        held[url] = held[url].replace(b":defined", b":is(*)")
    return held


async def _read_resource_tree(session: Any, sheets: list[str], held: dict[str, bytes]) -> set[str]:
    """Adds the images to `held`, and returns the URLs of the fonts."""
    await _result(session.send("Page.enable"))
    # Asked for any content, the browser would fetch each stylesheet that it has not cached.
    await _result(session.send("Network.enable"))
    await _result(session.send("Network.setBlockedURLs", {"urls": sheets}))
    trees, fonts = [(await _result(session.send("Page.getResourceTree")))["frameTree"]], set[str]()
    for tree in trees:
        trees += tree.get("childFrames", ())
        for url, kind in ((each["url"], each["type"]) for each in tree["resources"]):
            is_image = kind == "Image" and not url.startswith("data:")
            if kind == "Font":
                fonts.add(url)
            elif is_image or (kind == "Stylesheet" and _LOST_VALUE in held.get(url, b"")):
                asked = {"frameId": tree["frame"]["id"], "url": url}
                with contextlib.suppress(Exception):  # the renderer counts it as missing
                    reply = await _result(session.send("Page.getResourceContent", asked))
                    body = reply["content"].encode(errors="replace")
                    held[url] = base64.b64decode(body) if reply["base64Encoded"] else body
    return fonts


@contextlib.asynccontextmanager
async def _session(page: Any, target: Any) -> AsyncIterator[Any]:
    session = await _result(page.context.new_cdp_session(target))
    try:
        yield session
    finally:
        await _result(session.detach())


async def _result(returned: Any) -> Any:
    return await returned if inspect.isawaitable(returned) else returned
