"""What a form is for, and what its fields ask for, guessed as a password manager does.

Programmers name fields in English on pages in most languages, and run the words together.
The votes were tuned on the training half of the sites in `benchmarks.quality.parts`.
"""

import math
import re
from collections import Counter

from websim.indexer.kinds.cues import cue_counts, words_of
from websim.indexer.parts.marks import Mark

_SEARCH = (
    r"search|query|keyword|find|such|busca|busq|pesquis|cherch|cerca|zoek|szuk|hled|hľad|keres|søg"
    r"|søk|sök|\bhaku|\bara\b|arama|caut|\bcari\b|tìm|поиск|найти|искать|пошук|αναζήτ|بحث|جستجو"
    r"|חיפוש|搜索|搜尋|検索|검색|ค้นหา"
)
# The first match counts.
_PURPOSE_WORDS = {
    "search": rf"{_SEARCH}|^\W*(q|s|k|kw)\b",
    "captcha": r"captcha|verif|security|\bcode\b",
    "username": r"user|log ?in|log ?on|nick|account|\buid\b|логин|usuario|benutzer|pseudo|用户",
    "email": r"mail|correo|courriel|почт|邮箱|メール|@",
    "subject": r"subject|topic|title|website|\burl\b|betreff|asunto|тема",
    "address": r"phone|\btel|mobile|address|street|city|zip|post ?(al|code)|company|country",
    "name": r"name|author|\bnom|имя|姓名",
}
PURPOSES = (*_PURPOSE_WORDS, "other", "password", "textarea", "select", "checkbox")
_PURPOSE_PATTERNS = {name: re.compile(words, re.I) for name, words in _PURPOSE_WORDS.items()}
# Each task has the phrases of one of the cues for kinds of page, and pieces of words of its own.
_TASK_WORDS = {
    "search": ("", _SEARCH),
    "login": ("sign_in", r"log.?[io]n|sign.?[io]n"),
    "register": ("register", r"regist|sign.?up|create.?(acc|user)|new.?(acc|user|customer)"),
    "recover": ("recovery", r"forgot|recover|remind|retriev|(lost|reset|send).?p(ass|w)"),
    "contact": (
        "contact",
        r"contact|[ck]omm?ent|message|[ei]nquir|reply|коммент|сообщен|留言|评论",
    ),
    "subscribe": (
        "",
        r"newsl|subscri|mailing|mail.?list|list-manage|opt.?in\b|updates|abonn|suscri|bolet[ií]"
        r"|nieuwsbrief|nyhe[dt]s?brev|hírlev|bülten|подпис|рассылк|订阅|訂閱|購読|メルマガ|구독",
    ),
    "order": ("cart", r"cart\b|basket|checkout|\bqty|\bbuy"),
}
_TASK_PATTERNS = {task: (cue, re.compile(own, re.I)) for task, (cue, own) in _TASK_WORDS.items()}
_VOTES = {"buttons": 2.0, "markup": 2.0, "heading": 1.5, "text": 1.0}  # of a place that names it
_UNFIT = -2.0  # the votes for a task that the fields cannot serve
_NO_TASK = 1.0  # the votes for none of them
_LEAST_CHANCE = 0.15


def purpose_of(kind: Mark, words: str) -> str:
    """What a field asks for, as one of `PURPOSES`. `words` are its name and its label."""
    if kind == Mark.LINE:
        return next((name for name, own in _PURPOSE_PATTERNS.items() if own.search(words)), "other")
    return "captcha" if kind == Mark.TEXTAREA and "captcha" in words.lower() else kind.name.lower()


def tasks_of(fields: Counter[str], **places: str) -> dict[str, float]:
    """The likely tasks with their chances. `fields` counts purposes, and `places` have words."""
    votes = dict.fromkeys(_TASK_WORDS, _UNFIT) | _votes_of_fields(fields)
    for place, text in places.items():
        cues = cue_counts(words_of(text))
        if not fields["password"]:  # to speak of a password and not ask for it is to recover it
            cues["recovery"] += cues["password"]
        for task, (cue, pattern) in _TASK_PATTERNS.items():
            if cues.get(cue) or pattern.search(text):
                votes[task] += _VOTES[place]
    whole = sum(map(math.exp, [*votes.values(), _NO_TASK]))
    chances = {task: math.exp(own) / whole for task, own in votes.items()}
    return {task: chance for task, chance in chances.items() if chance >= _LEAST_CHANCE}


def _votes_of_fields(fields: Counter[str]) -> dict[str, float]:
    """For the tasks that these fields can serve."""
    lines = sum(fields[name] for name in (*_PURPOSE_WORDS, "other") if name != "captcha")
    if fields["password"] == 1 and lines <= 2:
        return {"login": 4, "register": 1}
    if fields["password"]:
        return {"register": 4, "login": 0}
    if fields["textarea"]:
        return {"contact": 3, "register": 0}
    if fields["search"]:
        return {"search": 4}
    if lines > 3:
        return dict.fromkeys(("search", "register", "contact", "subscribe", "order"), 0)
    if fields["email"] or fields["username"]:
        return {"subscribe": 2 if fields["email"] else 0, "recover": 1, "login": -1, "register": -1}
    return dict.fromkeys(_TASK_WORDS, 0) | {"search": 1 if lines else 0}
