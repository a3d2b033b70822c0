"""python -m benchmarks.clones.warning

The time from a password field showing to the extension's warning, with a warm server in another
process. The pages are made up, and each copy is on a site of its own.
"""

import argparse
import random
import re
import statistics
import string
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import BrowserContext

import websim
from benchmarks.clones.browsing import Sites, browsing

_WARM_UP = 2
_ARRANGEMENTS = ("flex-start", "center", "flex-end")
_FONTS = ("sans-serif", "serif", "monospace")
# The buttons of the warning begin to work once Chromium reports it as visible.
_SHOWN_AT = """() => new Promise((resolve) => {
    const look = () => document.querySelector("#buttons:enabled") ? resolve(Date.now())
        : setTimeout(look, 5);
    look();
})"""


def sign_in_page(number: int) -> str:
    rng = random.Random(number)
    name = "".join(rng.choices(string.ascii_lowercase, k=rng.randint(5, 10))).title()
    hue, side = rng.randrange(360), rng.randrange(0, 600, 50)
    return f"""<!doctype html><title>Sign in to {name}</title><style>
    body {{margin: 0; font: 16px/1.5 {rng.choice(_FONTS)}; background: hsl({hue} 40% 94%)}}
    header, aside, button {{background: hsl({hue} 70% {rng.randint(22, 42)}%); color: #fff}}
    header {{padding: {rng.randint(10, 30)}px 40px; font-size: 26px}}
    main {{display: flex; justify-content: {rng.choice(_ARRANGEMENTS)}}}
    aside {{width: {side}px; height: 700px}}
    form {{width: 340px; height: 380px; margin: {rng.randint(40, 160)}px; padding: 30px;
        background: #fff}}
    input, button {{display: block; width: 100%; height: 40px; margin: 4px 0 14px}}</style>
    <header>{name}</header><main><aside></aside><form><h1>Sign in</h1>
    <p>Welcome back to your {name} account.</p><label>Email address<input></label>
    <label>Password<input type=password></label><button>Continue</button></form></main>"""


def seconds_to_warn(browser: BrowserContext, url: str) -> tuple[float, str]:
    """With the host that the warning names as the real one."""
    tab = browser.new_page()
    tab.goto(url)
    # The field shows at any point between two of the extension's looks at the page.
    tab.wait_for_timeout(600 + 200 * random.random())
    with tab.expect_event("framenavigated", lambda frame: "warning" in frame.url) as warning:
        start = tab.evaluate("veil.remove(), Date.now()")
    seconds = (warning.value.evaluate(_SHOWN_AT) - start) / 1000
    named = warning.value.inner_text("#original-host")
    tab.close()
    return seconds, named


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--protected", type=int, default=100)
    parser.add_argument("--copies", type=int, default=20)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Sites() as sites:
        folder, numbers = Path(name), range(given.protected)
        with websim.Index.open(folder / "index", create=True) as index:
            index.add(websim.Html(sign_in_page(n), f"https://real-{n}.test/") for n in numbers)
        serve = [sys.executable, "-m", "websim", "serve", "--port=0", f"--index={index.path}"]
        with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
            try:
                assert server.stderr
                [port] = re.findall(r"at http://[\d.]+:(\d+)", server.stderr.readline())
                extension = websim.extension(index.path, folder / "extension", port=int(port))
                times, right = [], []
                with browsing(extension.folder, folder / "profile") as browser:
                    for number in random.Random(0).sample(numbers, _WARM_UP + given.copies):
                        copy = f"{sign_in_page(number)}<style id=veil>body{{display:none}}</style>"
                        seconds, named = seconds_to_warn(browser, sites.put(f"{number}.test", copy))
                        times.append(seconds)
                        right.append(named == f"real-{number}.test")
            finally:
                server.terminate()
    warm = times[_WARM_UP:]
    print(f"{given.protected} protected pages, {len(warm)} copies")
    print(f"Median: {statistics.median(warm):.2f} s")
    print(f"Slowest: {max(warm):.2f} s")
    print(f"The server's first check: {times[0]:.2f} s")
    print(f"Warnings that name the right original: {sum(right[_WARM_UP:])}")


if __name__ == "__main__":
    main()
