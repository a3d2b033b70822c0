"""What pages call the things that a visitor should give to nobody else."""

import re

_PASSWORD = re.compile(
    r"pass(?:wor[dt]|code|phrase)|\bpin\b|kennwort|mot de passe|contraseña|senha|wachtwoord|hasło"
    r"|lösenord|salasana|adgangskode|heslo|jelszó|şifre|parol[ae]|пароль|密码|密碼|パスワード|비밀번호"
    r"|كلمة المرور|[•●*]{4}",
    re.IGNORECASE,
)
_OTHER_SECRET = re.compile(
    r"card.?n(?:umber|o\b)|\bcc-(?:number|csc)|\b(?:cv[vc]2?|otp|ssn|tan)\b|one.time.(?:pass)?code"
    r"|(?:security|verification|authentication|access|sms).code|(?:seed|recovery|secret).(?:phrase|key)"
    r"|private.key|social.security",
    re.IGNORECASE,
)


def names_a_password(text: str) -> bool:
    return _PASSWORD.search(text) is not None


def names_a_secret(text: str) -> bool:
    return names_a_password(text) or _OTHER_SECRET.search(text) is not None
