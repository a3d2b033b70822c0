"""Cookie banners and newsletter pop-ups, which say nothing about the page under them."""

import functools
import re

import numpy as np

from websim.core.boxes import BoxModel, Kind
from websim.indexer.rendering.painting import FAINT, Painting

_CONSENT = re.compile(
    r"cookie|consent|gdpr|(value|respect|about) your privacy|your privacy (choices|matters)"
    r"|privacy (settings|preferences)|einwillig|çerez|ciasteczk|eväste|informasjonskapsl"
    r"|kakor|sütik|slapuk|kolačić|куки|クッキー|쿠키|คุกกี้|ملفات تعريف الارتباط",
    re.IGNORECASE,
)
# The word "cookie" is not enough. A banner also says that it uses them, or asks for consent.
_ASKING = re.compile(
    r"\b(uses?|using|ok|okay|got it|settings)\b|a[ck]{1,2}[cz]?e[pit]t|agree|allow|reject|consent"
    r"|privacy|policy|preferenc|zustimm|verwend|nutz|utili[sz]|gebruik|akkoord|godk|använd|bruker"
    r"|käyt|używ|korzyst|použ|haszn|korist|naudoj|kullan|использ|соглас|використ"
    r"|同意|使用|利用|동의|사용|ยอมรับ|ใช้|موافق|ستخدم",
    re.IGNORECASE,
)
_NEWSLETTER = re.compile(
    r"newsletter|subscri|mailing list|your inbox|% off|abonn|suscr[ií]b|bolet[ií]|iscriviti"
    r"|nieuwsbrief|nyhetsbrev|рассылк|подпи[сш]|メルマガ|订阅|訂閱|구독",
    re.IGNORECASE,
)
_LOGIN = re.compile(r"\b(sign|log) ?(in|on)\b|anmelden|connexion|iniciar sesi|вход", re.IGNORECASE)
_CONSENT_NAMES = re.compile(r"(cookie|consent|gdpr)[-_ ]?(banner|bar|notice|consent|popup|law|box)")
_LONGEST = 4000  # characters; more is a page in a fixed wrapper
_SHORTEST_SENTENCE = 20  # characters outside links; fewer is a menu with a "Cookies" entry
_LONGEST_IN_FLOW = 800
_MOST_CONTROLS = 8  # of a newsletter pop-up; more is a header with a "Subscribe" entry


def find_overlays(painting: Painting, model: BoxModel) -> list[int]:
    """The boxes to hide. A login dialog stays, and so does a notice that is all there is."""
    boxes, runs, tree = model.boxes, model.runs, painting.tree
    fixed = painting.position == "fixed"
    named = np.array([has_consent_name(names) for names in boxes.names])
    floats = np.isin(painting.position, ("absolute", "sticky"))
    candidates = fixed | floats | named | (painting.tag == "dialog")
    candidates &= ~np.isin(painting.tag, ("#document", "html", "body"))
    if not candidates.any():
        return []

    chars = tree.totals_at(runs.box, runs.chars)
    plain = tree.totals_at(runs.box, runs.chars * ~boxes.link[runs.box])
    fields = tree.totals(boxes.kind == Kind.FIELD)
    passwords = tree.totals(boxes.kind == Kind.PASSWORD)
    controls = tree.totals((boxes.kind == Kind.BUTTON) | boxes.link)
    x, y, width, height = boxes.rect.T
    covers = (width >= 0.9 * model.width) & (height >= 0.9 * model.height)
    alpha = painting.paint[:, 3] * painting.opacity
    dims = covers & (alpha > FAINT) & (alpha < 1)
    on_screen = (y < model.height) & (fixed | (y > 0) | covers)
    central = (np.abs(x + width / 2 - model.width / 2) < model.width / 8) & (y > 20) & on_screen
    side_bar = (height > 0.8 * model.height) & (width < model.width / 3)

    found: list[int] = []
    candidates &= (chars <= _LONGEST) & (chars < chars[0]) & (passwords == 0) & ~side_bar
    for box in np.flatnonzero(candidates & (plain >= _SHORTEST_SENTENCE)).tolist():
        if found and box < tree.end[found[-1]]:
            continue
        inside = np.flatnonzero((runs.box >= box) & (runs.box < tree.end[box]))
        text = " ".join(runs.text[i] for i in inside if not boxes.link[runs.box[i]])
        if fields[box] and _LOGIN.search(text):
            continue
        pops_up = fixed[box] or dims[box] or painting.tag[box] == "dialog"
        if covers[box] and not dims[box] and chars[box] > chars[0] / 2 and not named[box]:
            continue
        short = chars[box] <= _LONGEST_IN_FLOW and controls[box] > 0
        asks = _ASKING.search(" ".join(runs.text[i] for i in inside))
        consent = _CONSENT.search(text) and asks and (pops_up or short)
        offer = _NEWSLETTER.search(text) and pops_up and controls[box] <= _MOST_CONTROLS
        if consent or (offer and (fields[box] or central[box] or covers[box])):
            found.append(box)
    if found:
        found += np.flatnonzero(dims & (fixed | floats) & (chars == 0) & (passwords == 0)).tolist()
    return found


@functools.lru_cache(maxsize=1 << 14)
def has_consent_name(names: str) -> bool:
    return bool(_CONSENT_NAMES.search(names))


def is_consent_notice(text: str) -> bool:
    text = " ".join(text.split())
    return len(text) <= _LONGEST and bool(_CONSENT.search(text) and _ASKING.search(text))
