"""What the spellings of one page's URL have in common."""

import re
from urllib.parse import quote, unquote_to_bytes

_START = re.compile(r"^https?://(?:www\.)?")
INDEX_FILE = r"(?:index|default)\.(?:[sx]?html?|php|aspx?|jsp)"
_END = re.compile(rf"/(?:{INDEX_FILE})?$", re.IGNORECASE)
_CAMPAIGN = (
    r"(?:utm|mtm|hsa)_\w+|pk_(?:campaign|kwd|keyword|source|medium|content|cid|vid)|[gw]braid"
    r"|(?:fb|g|ms|d|y|tt|tw)clid|gad_source|srsltid|mc_[ce]id|_g[al]|_hs(?:enc|mi)|igshid|mkt_tok"
)
_SESSION = r"(?:php|j|asp)sess(?:ion)?id\w*|(?:osc|zen)s?id|cfid|cftoken"
# These names also stand for a story or a sitting, so the value has to look like a session's.
_MAY_BE_SESSION = r"(?:sid|(?:\w+[_.])?sess(?:ion)?[_-]?(?:id|token|key)?)="
RANDOM = r"(?=.*\d[a-z]|.*[a-z]\d)(?:[a-z\d]{12,}|[\da-f-]{32,}|[\w%.+/=-]*[a-z\d]{16}[\w%.+/=-]*)"
_NOISE = re.compile(
    rf"(?:{_CAMPAIGN}|{_SESSION})(?:=.*)?|{_MAY_BE_SESSION}{RANDOM}|s=[\da-f]{{32}}", re.IGNORECASE
)
_SESSION_IN_PATH = re.compile(
    rf";(?:{_SESSION}|sid|sessionid)=[^/;]*|/\((?:\w\(\w{{24,}}\))+\)", re.I
)
_ESCAPE = re.compile(r"%[\da-fA-F]{2}")


def address_of(url: str) -> str:
    """A web URL without its scheme, `www.`, a folder's slash or index file, and its session and
    campaign. Its parameters are sorted by name. A file's URL stays as it is."""
    if not url.startswith("http"):
        return url
    located, mark, route = without_tracking(url).partition("#")
    if "%" in located:
        located = _ESCAPE.sub(lambda found: quote(unquote_to_bytes(found[0]), ""), located)
    path, _, query = located.partition("?")
    path = without_index_file(_START.sub("", path))
    if query:
        path += "?" + "&".join(
            sorted(query.replace("+", "%20").split("&"), key=lambda each: each.partition("=")[0])
        )
    return path + mark + route


def without_index_file(path: str) -> str:
    """Also without a folder's slash."""
    return _END.sub("", path)


def without_tracking(url: str) -> str:
    """Without the parameters that name a session or a campaign."""
    if "?" not in url and ";" not in url and "(" not in url:
        return url
    located, mark, route = url.partition("#")
    path, _, query = located.partition("?")
    kept = "&".join(each for each in query.split("&") if each and not _NOISE.fullmatch(each))
    return _SESSION_IN_PATH.sub("", path) + "?" * bool(kept) + kept + mark + route
