"""What a field asks for, guessed from its name and label as a browser's autofill does."""

import re

# The first that matches counts. Programmers name fields in English on pages in most languages.
_PATTERNS = {
    "search": r"search|query|keyword|^\W*(q|s|k|kw)\b|find|such|busca|cherch|cerca|zoek"
    r"|поиск|搜索|検索",
    "captcha": r"captcha|verif|security|\bcode\b",
    "username": r"user|log ?in|log ?on|nick|account|\buid\b|логин|usuario|benutzer|pseudo|用户",
    "email": r"mail|correo|courriel|почт|邮箱|メール",
    "subject": r"subject|topic|title|website|\burl\b|betreff|asunto|тема",
    "address": r"phone|\btel|mobile|address|street|city|zip|post ?(al|code)|company|country",
    "name": r"name|author|\bnom|имя|姓名",
}
PURPOSES = (*_PATTERNS, "other")
_COMPILED = [re.compile(pattern, re.IGNORECASE) for pattern in _PATTERNS.values()]


def purpose_of(words: str) -> int:
    """A place in `PURPOSES`."""
    return next((i for i, pattern in enumerate(_COMPILED) if pattern.search(words)), len(_COMPILED))
