"""What pages call the things that a visitor should give to nobody else."""

import re

_PASSWORD = re.compile(
    r"pass(?:wor[dt]|code|phrase)|\bpin\b|kennwort|mot de passe|contraseña|senha|wachtwoord|hasło"
    r"|lösenord|salasana|adgangskode|heslo|jelszó|şifre|parol[ae]|пароль|密码|密碼|パスワード|暗証"
    r"|비밀번호|كلمة المرور|[•●*]{4}",
    re.IGNORECASE,
)
_OTHER_SECRET = re.compile(
    r"card.?n(?:umber|o\b)|\bcc-(?:number|csc)|\b(?:cv[vc]2?|otp|ssn|tan|sms|смс)\b|social.security"
    r"|(?:security|verification|authentication|access|digit|one.time).code|code we sent"
    r"|(?:seed|recovery|secret|private|memorable).(?:phrase|key|word|answer)"
    r"|kartennummer|sicherheitscode|kaartnummer|de carte|de (?:la )?tarjeta|do cartão|della carta"
    r"|c[oó]d(?:e|igo|ice) d[ei] (?:sécurité|segur|sicur|v[eé]rifi)|номер карты|код подтвержд"
    r"|カード番号|認証コード|卡号|验证码|카드 ?번호|인증 ?번호",
    re.IGNORECASE,
)


def names_a_password(text: str) -> bool:
    return _PASSWORD.search(text) is not None


def names_a_secret(text: str) -> bool:
    return names_a_password(text) or _OTHER_SECRET.search(text) is not None
