"""What a rendered page is: content, an empty shell, a bot challenge or an error page."""

import re

from websim.core.boxes import BoxModel
from websim.core.errors import PageError

_CHALLENGE = re.compile(
    r"^just a moment|checking (if the site connection|your browser)|attention required"
    r"|(verify|verifying|confirm|prove)( that)? you( a|'|’)re (a |not a )?(human|robot|bot)"
    r"|are you (a )?(human|robot)|unusual traffic|enable javascript and cookies to continue"
    r"|(complete|solve) the (captcha|security check)|pardon our interruption|press (&|and) hold"
    r"|ddos protection by|you have been blocked|making sure you('|’)re not a bot"
    r"|^(human|bot|security) verification|request unsuccessful\. incapsula",
    re.IGNORECASE | re.MULTILINE,
)
_STATUS = (
    r"(page |file )?not found|forbidden|unauthorized|bad (gateway|request)|gone|access denied"
    r"|internal server error|service (temporarily )?unavailable|gateway time-?out"
    r"|too many requests|seite nicht gefunden|page (introuvable|non trouvée)|página no encontrada"
    r"|страница не найдена|页面不存在|ページが見つかりません"
)
_ERROR = re.compile(
    rf"(oops\W+|sorry\W+)?((http )?(error )?[45]\d\d\W*(error\W*)?({_STATUS})|{_STATUS}"
    r"|(http )?error\W*[45]\d\d|[45]\d\d error|404)\W*",
    re.IGNORECASE,
)
_TITLE_PARTS = re.compile(r" [-|–—·»:]+ ")
_ASKS_FOR_SCRIPTS = re.compile(r"(enable|turn on|requires?|need|activate).{0,20}javascript", re.I)
_EMPTY_MOUNT = re.compile(r"""id=["']?(root|app|__next|__nuxt)\b[^<>]{0,200}>\s*</""")
_STREAMED = re.compile(r"""<div hidden(?:="")? id=["']?\w{0,12}:""")  # streamed server rendering
_LOADING = re.compile(r"(loading|please wait)\b.{0,20}\s*", re.IGNORECASE)
_NOTICE_CHARS = 700  # outside links; a longer page is about challenges or errors, not one itself
NEARLY_EMPTY_CHARS, _NEARLY_EMPTY_PLAIN = 200, 60  # characters in all, and outside links
_SMALLEST_PICTURE = 100
DEFAULT_LINK_COLOR, DEFAULT_FONT = 0x0000EE, "times new roman"
_FEW_CHARACTERS = 300


def non_content(model: BoxModel) -> PageError | None:
    """Why the page is to be skipped, or None if it is content."""
    boxes, runs = model.boxes, model.runs
    if not len(runs):
        large = boxes.rect[:, 2:].min(axis=1) >= _SMALLEST_PICTURE
        if boxes.is_field.any() or (boxes.is_picture & large).any() or boxes.pictured[0]:
            return None
        return PageError("blank", "the page shows no text, picture or form", skipped=True)
    if not is_thin(model):
        return None
    if found := _CHALLENGE.search(f"{model.title}\n{''.join(runs.text)}"):
        return PageError("challenge", f"the page is a bot check: {found[0]!r}", skipped=True)
    headline = runs.text[int(runs.font_size.argmax())]
    for line in (*_TITLE_PARTS.split(model.title), headline):
        if _ERROR.fullmatch(line.strip()):
            return PageError("error_page", f"the page says {line.strip()!r}", skipped=True)
    return None


def needs_scripts(model: BoxModel, html: str) -> bool:
    """Whether a page that was rendered without its scripts lacks what they would have put in."""
    if _plain_chars(model) <= _NOTICE_CHARS and (is_shell(model) or _EMPTY_MOUNT.search(html)):
        return True
    return bool(_STREAMED.search(html))


def is_shell(model: BoxModel) -> bool:
    if model.runs.chars.sum() < NEARLY_EMPTY_CHARS or _plain_chars(model) < _NEARLY_EMPTY_PLAIN:
        return True
    return asks_for_scripts(model) or is_loading(model)


def is_loading(model: BoxModel) -> bool:
    return any(map(_LOADING.fullmatch, model.runs.text))


def asks_for_scripts(model: BoxModel) -> bool:
    is_short = _plain_chars(model) <= _NOTICE_CHARS
    return is_short and bool(_ASKS_FOR_SCRIPTS.search("".join(model.runs.text)))


def is_thin(model: BoxModel) -> bool:
    """Whether a page shows so little that its content may be waiting for a missing script."""
    return _plain_chars(model) <= _NOTICE_CHARS and not model.has_password


def browser_defaults(model: BoxModel) -> list[bool]:
    """Whether most of the text is in the browser's own font, and any links mostly in its blue."""
    runs = model.runs
    links = model.boxes.link[runs.box]
    in_blue = [(runs.color[links] == DEFAULT_LINK_COLOR).mean() > 0.5] if links.any() else []
    return [2 * runs.font.count(DEFAULT_FONT) > len(runs), *in_blue]


def _plain_chars(model: BoxModel) -> float:
    return float(model.runs.chars[~model.boxes.link[model.runs.box]].sum())


def may_speak_in_pictures(model: BoxModel) -> bool:
    boxes = model.boxes
    pictures = boxes.is_picture & (boxes.rect[:, 1] < model.height)
    return bool(pictures.any()) and sum(map(len, model.runs.text)) < _FEW_CHARACTERS
