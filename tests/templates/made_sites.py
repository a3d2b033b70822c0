"""Synthetic sites, each with something that a classifier of single pages gets wrong."""

import random

import websim

_WORDS = [
    "harbour",
    "ferry",
    "tide",
    "rope",
    "anchor",
    "lantern",
    "chart",
    "compass",
    "sail",
    "keel",
    "rudder",
    "pontoon",
    "warden",
    "permit",
    "season",
    "mooring",
    "slipway",
    "dinghy",
    "winter",
    "summer",
    "weather",
    "channel",
    "buoy",
    "engine",
    "paint",
    "timber",
    "canvas",
    "copper",
    "brass",
    "oak",
    "pine",
    "salt",
    "wind",
    "rain",
    "morning",
    "evening",
    "river",
    "island",
    "bridge",
    "market",
]
FOOTER = (
    "Saltmarsh Chandlery has served the boats of the estuary since the days of sail, and is "
    "registered in the county as a company with limited liability."
)


def sentence(rng, words=16):
    return (
        "The " + " and the ".join(" ".join(rng.sample(_WORDS, 3)) for _ in range(words // 4)) + "."
    )


def prose(seed, paragraphs=2):
    rng = random.Random(seed)
    return "".join(f"<p>{sentence(rng)} {sentence(rng)}</p>" for _ in range(paragraphs))


def framed(title, body, kind="page", side=""):
    return f"""<!doctype html><html lang=en><title>{title} | Saltmarsh Chandlery</title>
    <body class="page-{title.lower().replace(" ", "-")}">
    <div class=top><b>Saltmarsh Chandlery</b> <a href=/>Home</a> <a href=/shop>Shop</a>
      <a href=/jobs>Work with us</a> <a href=/contact>Contact</a></div>
    <div class=middle><div class="{kind} item-{len(body)}"><h1>{title}</h1>{body}</div>
      <div class=side>{side}</div></div>
    <div class=bottom><p>{FOOTER}</p></div>"""


def product(number):
    body = f"""<div class=cost>€{40 + number}</div>{prose(number)}<h2>Parameters</h2>
    <table><tr><th>Weight<th>Length<tr><td>{number + 2} kg<td>{number + 30} cm</table>
    <div class=warning>Keep this article away from children, and never use it under a load that is
    greater than the one stamped on it.</div>"""
    teasers = "".join(
        f"<li><a href=/p/{other}>Customers also liked the shackle of size {other} in steel</a>"
        for other in (100 + number, 200 + number, 300 + number)
    )
    return framed(
        f"Shackle {_WORDS[number % len(_WORDS)]} {number}", body, "ware", f"<ul>{teasers}</ul>"
    )


def page(path, html, host="chandlery.example"):
    return websim.Html(html, f"https://{host}/{path}")


def shop(count, start=0):
    return [page(f"p/{number}", product(number)) for number in range(start, start + count)]
