"""A verdict's reason in plain words, for the report, notebooks and Triage."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from websim.search.clones.verdicts import Verdict

_WORDS = {
    "same_words_and_look": "It repeats the protected page's wording, and looks like it.",
    "same_look": "Its layout, pictures and colours are those of the protected page.",
    "same_picture": "It shows a picture of the protected page.",
    "same_design": "Its design resembles that of the protected page, as a rebuilt copy would.",
    "same_backdrop": "It shows a dialog over a dimmed copy of the protected page.",
    "same_logo": "It shows the protected page's logo, and asks for a secret.",
    "same_words": "It has most of the protected page's words, and few others.",
    "same_brand": "It presents itself as the protected brand, and asks for a secret.",
    "same_theme": "It has the same theme as a protected page, but under its own name.",
    "unlike": "It resembles no protected page.",
    "own_domain": "It is on one of the exempt domains.",
    "no_phone_layout": "It is a phone's screenshot, and a protected page lacks a phone's layout.",
    "no_originals": "It could not be compared.",
    "challenge": "It showed a bot check, which may hide an imitation.",
    "cut": "Only a part of it was seen.",
    "blank": "It showed nothing.",
    **dict.fromkeys(("http_error", "error_page"), "It showed an error, which may hide a page."),
    **dict.fromkeys(("pdf", "image", "not_html", "packed"), "It is not a web page."),
    **dict.fromkeys(("dns", "connection", "tls"), "Its server could not be reached."),
    **dict.fromkeys(("damaged", "bad_encoding", "unreadable"), "It could not be read."),
    **dict.fromkeys(("too_large", "too_many_nodes", "too_deep"), "It is too large to show."),
    **dict.fromkeys(("redirect", "redirect_loop", "bad_redirect"), "It leads to no web page."),
    **dict.fromkeys(("rate_limited", "robots_unavailable"), "Its site takes no requests now."),
    "robots": "Its site forbids crawlers to fetch it.",
    "private_address": "It is on a private network, so it was not fetched.",
    "timeout": "It took too long to load.",
    "crashed": "It crashed the browser.",
}


def explanation(verdict: "Verdict") -> str:
    """A reason that has no words here is spelled out."""
    return _WORDS.get(verdict.reason) or f"{verdict.reason.replace('_', ' ').capitalize()}."
