"""Phrases that indicate a kind of page, in the languages that most of the web is written in.

Outside English there are too few training pages to learn them. They match lower-case text.
"""

import re

_CUES = {
    "sign_in": r"""log[ _-]?[io]n|sign[ _-]?[io]n|\bauth\b|\bsso\b|authenticat|anmeld|einlogg
        |connexion|connecter|identifi(?:ez|er|cation)|iniciar sesi|inicia sesi|acceder|acceso
        |entrar\b|ingresar|accedi|accesso|inlogg|aanmeld|logg[ae]? ?inn?\b|log ind|zaloguj|logowanie
        |přihl|prihl|belépés|bejelentkez|kirjaudu|giriş|oturum aç|autentific|prisijun|masuk
        |đăng nhập|войти|вход|увійти|вхід|авториз|σύνδεση|تسجيل الدخول|ورود|התחבר|登录|登入|ログイン
        |로그인|เข้าสู่ระบบ""",
    "register": r"""regist|sign[ _-]?up|create\W(?:\w+\W){0,2}account|account\Wcreate|\bjoin\b
        |inscri|crear cuenta|criar conta|cadastr|rejestr|regiszt|kayıt|регистр|реєстр|注册|註冊
        |会員登録|회원가입""",
    "recovery": r"""forgot|reset|recover|lost ?pass|remind|vergessen|oubli|olvid|esquec|recuper
        |dimentic|vergeten|glemt|забыли|восстанов|忘记|忘れ""",
    "contact": r"contact|kontakt|contat|feedback|iletişim|контакт|обратная связь|联系|問い?合",
    "password": r"""passw|passcode|kennwort|mot de passe|contraseña|senha|wachtwoord|hasło|heslo
        |jelszó|lösenord|passord|adgangskode|salasana|şifre|parol|пароль|密码|密碼|パスワード|비밀번호""",
    "absent": r"""\b(?:404|410|50[023])\b|not found|(?:not|n.t|cannot) (?:be found|find|exist)
        |no longer (?:exist|availab)|unavailable|not available|went wrong|\b(?:wh)?oops|has expired
        |nicht (?:gefunden|verfügbar|erreichbar)|existiert nicht|introuvable|n.existe (?:pas|plus)
        |indisponible|no (?:se )?encontr|no existe|no (?:está )?disponible|não (?:foi )?encontr
        |indisponível|non (?:è stata )?trovat|non esiste|niet gevonden|bestaat niet|nie znaleziono
        |nie istnieje|nenalezen|hittades inte|bulunamadı|не найден|не существует|недоступ|不存在
        |未找到|找不到|見つかりません|찾을 수 없""",
    "idle": r"""maintenance|under construction|coming soon|launching soon|back (?:soon|shortly)
        |be right back|suspended|temporarily|wartung|im aufbau|demnächst|en construction|bientôt
        |mantenimiento|en construcción|próximamente|manutenção|em construção|em breve|manutenzione
        |in costruzione|onderhoud|in aanbouw|w budowie|przerwa techniczna|bakım|yapım aşamasında
        |технические работы|в разработке|реконструкци
        |维护|建设中|メンテナンス|準備中|工事中|점검""",
    "parked": r"""\bdom[aä]i?n|dom[ií]nio|domen[ay]|домен|域名|ドメイン|도메인|\bparked|for sale
        |related searches|default (?:web ?)?(?:site )?page|test page|placeholder|it works
        |web ?server|successfully installed|document ?root|index\.html|hosting""",
    "cart": r"""add to (?:cart|bag|basket)|buy (?:it )?now|in stock|out of stock|\bsku\b|quantity
        |in den warenkorb|au panier|al carrito|a la cesta|ao carrinho|al carrello|in winkelwagen
        |do koszyka|do košíku|sepete ekle|в корзину|加入购物车|カートに|장바구니""",
    "browse": r"""sort by|\bfilters?\b|\d+ (?:results|products|items)|load more|show more|next page
        |page \d+|sortier|trier par|ordenar por|ordina per|сортир|排序|並び替え""",
    "forum": r"""\bforum|\bforo\b|fórum|форум|论坛|掲示板|\bthreads?\b|\btopics?\b|\brepl(?:y|ies)\b
        |\bposts\b|joined|\bquote\b|beiträge|antworten|réponses|respuestas|сообщени|ответить""",
    "manual": r"""\bdocs?\b|documentation|reference|\bapi\b|manual|parameters|returns|syntax
        |on this page|edit this page|table of contents|see also|getting started""",
    "pitch": r"""get started|pricing|free trial|\bdemo\b|our services|learn more|get a quote
        |why choose|testimonial|trusted by|solutions""",
}
CUES = {name: re.compile(re.sub(r"\n\s*", "", pattern)) for name, pattern in _CUES.items()}
PRICE = re.compile(r"[$€£¥₹₽₩] ?\d|\d ?(?:[€₽円元원]|zł|kč|kr\b|руб|грн|eur\b|usd\b|ft\b|tl\b)")
