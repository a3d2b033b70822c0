"""Phrases that indicate a kind of page, in the languages that most of the web is written in.

Outside English there are too few training pages to learn them. A phrase is whole words, unless it
ends in `*`. Case and punctuation do not count, and no phrase belongs to two cues.
"""

import functools
import re
from itertools import groupby

_PHRASES = {
    "sign_in": """login*, logon*, log in, log on, signin*, signon, sign in, sign on, userlogin,
        auth, sso, authenticat*, anmeld*, einlogg*, connexion, connecter, identifiez, identifier,
        identification, iniciar sesi*, inicia sesi*, acceder, acceso, entrar, ingresar, accedi,
        accesso, inlogg*, aanmeld*, logg inn, logga in, log ind, zaloguj, logowanie, přihl*, prihl*,
        belépés, bejelentkez*, kirjaudu, giriş*, oturum aç, autentific*, prisijun*, masuk,
        đăng nhập, войти, вход, увійти, вхід, авториз*, σύνδεση, تسجيل الدخول, ورود, התחבר*, 登录,
        登入, ログイン, 로그인*, เข้าสู่ระบบ""",
    "register": """regist*, signup*, sign up, create account, create an account,
        create your account, create new account, create a new account, createaccount, join, inscri*,
        crear cuenta, criar conta, cadastr*, rejestr*, zarejestr*, regiszt*, kayıt, регистр*,
        зарегистр*, реєстр*, 注册, 註冊, 会員登録, 회원가입""",
    "recovery": """forgot*, reset*, recover*, lost pass*, lostpass*, passwordreset, remind*,
        vergessen, oubli*, olvid*, esquec*, recuper*, dimentic*, vergeten, glemt, забыли,
        восстанов*, 忘记, 忘れ""",
    "contact": """contact*, kontakt*, contat*, feedback, iletişim, контакт*, обратная связь, 联系,
        問合, 問い合""",
    "password": """passw*, passcode, kennwort, mot de passe, contraseña, senha, wachtwoord, hasło,
        heslo, jelszó, lösenord, passord, adgangskode, salasana, şifre*, parol*, пароль, 密码, 密碼,
        パスワード, 비밀번호*""",
    "absent": """404, error 410, error 50*, not found, not be found, can't be found,
        cannot be found, couldn't be found, not find, can't find, couldn't find, cannot find,
        not exist, doesn't exist, never existed, no longer exist*, no longer availab*, unavailable,
        not available, went wrong, oops, whoops, has expired, been removed, nothing here,
        nothing was found, error occurred, server error, error establishing, technical difficulties,
        not published, nicht gefunden, nicht verfügbar, nicht erreichbar, existiert nicht,
        introuvable, n'existe pas, n'existe plus, indisponible, no se encontr*, no encontr*,
        no existe, no disponible, no está disponible, não encontr*, não foi encontr*, não existe,
        indisponível, non trovat*, non è stata trovat*, non esiste, niet gevonden, bestaat niet,
        nie znaleziono, nie istnieje, nenalezen*, hittades inte, bulunamadı, не найден*,
        не существует, недоступ*, 不存在, 未找到, 找不到, 見つかりません, 찾을 수 없*""",
    "idle": """down for maintenance, under maintenance, undergoing maintenance, site maintenance,
        scheduled maintenance, under construction, being built, coming soon, launching soon,
        opening soon, back soon, back shortly, be right back, been suspended, account suspended,
        is offline, wartungsarbeiten, wartungsmodus, im aufbau, demnächst, in kürze, hier entsteht,
        en construction, en maintenance, bientôt, en mantenimiento, en construcción, próximamente,
        em manutenção, em construção, em breve, in manutenzione, in costruzione, in onderhoud,
        in aanbouw, w budowie, przerwa techniczna, bakımda*, yapım aşamasında, технические работы,
        в разработке, реконструкци*, 维护, 建设中, メンテナンス, 準備中, 工事中, 점검*""",
    "apology": """sorry, apologi*, inconvenience, patience, check back, come back, try again,
        be back, go back, stay tuned, maintenance, temporarily, looking for, you requested, error,
        leider, verständnis, später, désolé*, plus tard, revenez, lo sentimos, más tarde,
        volveremos, desculpe, mais tarde, spiacenti, zapraszamy, извин*, 抱歉, 不便, お待ち""",
    "moved": "redirect*, has moved, have moved, bookmarks, weitergeleitet, redirig*, перенаправ*",
    "domain": """domain*, domän*, domein*, dominio, domínio, domena, domeny, домен*, 域名, ドメイン,
        도메인*""",
    "parked": """parked, domain for sale, name for sale, is for sale, be for sale, buy this domain,
        related searches, been registered, is reserved, zum verkauf, geparkt, à vendre, en venta,
        à venda, in vendita, te koop, gereserveerd, na sprzedaż, прода*, припаркован, 出售""",
    # A page that calls itself a stand-in
    "stock": """default page, default web page, default webpage, default website, default web site,
        default site, default index, default home*, default welcome, default landing, default start,
        welcome page, test page, placeholder, place holder, holding page, temporary page,
        future home, standardseite, testseite, platzhalter*, page par défaut, page de test,
        page d'attente, página por defecto, página predeterminada, página de prueba, página padrão,
        pagina predefinita, pagina di default, standaardpagina, strona domyślna,
        страница по умолчанию, тестовая страница, заглушка, 默认页, 默认站点, 测试页,
        デフォルトページ, テストページ, 初期ページ""",
    "working": """it works, it worked, is working, works properly, working properly,
        working correctly, up and running, site is ready, website is ready, server is ready,
        space is ready, account is ready, is now active, server is online, successfully,
        was successful, succeeded, been installed, properly installed, correctly installed,
        installed correctly, just installed, been created, been set up, have set up, funktioniert,
        erfolgreich, fonctionne, avec succès, funciona, correctamente, com sucesso, funziona,
        работает, успешно, 成功""",
    "seen": """see this page, see this message, see this text, can see this, seeing this,
        can read this, reading this page, are reading this, re reading this, reached this,
        this page is shown, this page is used, this page is here, this page is displayed,
        this page is generated, this page was generated, to change this page, this page means,
        this page appears, this page indicates, this is the default, this is a default,
        this is a placeholder, this is a temporary, this is a test, you are the owner,
        you are the administrator, you are the site, you are the website, is yours,
        diese seite sehen, voyez cette page, ves esta página, ve esta página, vendo esta página,
        vedi questa pagina, видите эту страницу, 看到此, 看到这, このページが表示""",
    "unfilled": """replace this, delete this, remove this, overwrite, overwritten, upload your,
        upload an, uploaded, no content, add content, your content, no website, no web site,
        no site, not yet been, has yet to, nothing yet, here yet, anything yet, content yet,
        site yet, website yet, not been configured, not configured, further configuration, ersetz*,
        hochlad*, noch kein*, remplace*, pas encore, reemplaz*, sustitu*, aún no, todavía no,
        substitua, ainda não, sostitui*, non ancora, nog geen, замени*, загрузите, 上传,
        アップロード""",
    "host": """server*, webserver*, hosting, hosted, web host, document root, web root, index html,
        public html, htdocs, var www, control panel, ftp, dns, administrator, webmaster, the owner,
        site owner, serveur, hébergement, servidor, alojamiento, hospedagem, webspace, сервер*,
        хостинг*, 服务器, サーバー""",
    "site": """this site, this website, this web site, this page, that page, the page, your site,
        your website, your web site, your new, this address, diese seite, diese website,
        ihre website, cette page, ce site, votre site, esta página, este sitio, este site,
        questa pagina, questo sito, deze pagina, deze website, эта страница, сайт, 页面, 网站,
        ページ, サイト""",
    "welcome": """welcome*, hello, congratulations, success, willkommen, glückwunsch, bienvenue,
        félicitations, bienvenid*, enhorabuena, felicidades, bem vind*, parabéns, benvenut*, welkom,
        добро пожаловать, поздравля*, 欢迎, 恭喜, ようこそ""",
    "reader": "you, your, we, our, please, sie, ihre, vous, votre, su, seu, вы, ваш*, 您, ください",
    "news": """said, says, told, according to, announced, reported, yesterday, this week, last week,
        monday, tuesday, wednesday, thursday, friday, saturday, sunday, sagte, teilte, selon, según,
        segundo, сообщил*, заявил*, 発表""",
    "explaining": """this chapter, this section, this document, this guide, this module,
        this function, describes, explains, how to, for example, directive*, option, method,
        by default, beschreibt, décrit, explique, describe""",
    "paging": """next, prev, previous, up, contents, navigation, weiter, zurück, suivant, précédent,
        siguiente, anterior, далее, назад, 次へ, 前へ, 下一页, 上一页""",
    "cart": """add to cart, add to bag, add to basket, buy now, buy it now, in stock, out of stock,
        sku, quantity, in den warenkorb, au panier, al carrito, a la cesta, ao carrinho,
        al carrello, in winkelwagen, do koszyka, do košíku, sepete ekle, в корзину, 加入购物车,
        カートに, 장바구니*""",
    "browse": """sort by, filter, filters, results, items, load more, show more, next page, page 1,
        page 2, sortier*, trier par, ordenar por, ordina per, сортир*, 排序, 並び替え""",
    "forum": """forum*, foro, fórum, форум*, 论坛, 掲示板, thread, threads, topic, topics, reply,
        replies, posts, joined, quote, beiträge, antworten, réponses, respuestas, сообщени*,
        ответить""",
    "manual": """doc, docs, documentation, reference*, api, manual*, parameters, returns, syntax,
        on this page, edit this page, table of contents, see also, getting started""",
    "pitch": """get started, pricing, free trial, demo, our services, learn more, get a quote,
        why choose, testimonial*, trusted by, solutions""",
}
_PUNCTUATION_TO_SPACES = bytes(b if b > 127 or chr(b).isalnum() else 32 for b in range(256))
# Chinese and Japanese are written without spaces, so each of their characters is a word.
_OTHER_BREAKS = re.compile(r"[^\0-\x7f](?:(?<=([\u3040-\u9fff]))|(?<!\w))")


def words_of(text: str) -> list[str]:
    """In lower case. A table splits at ASCII punctuation several times faster than a pattern."""
    spaced = text.lower().encode(errors="replace").translate(_PUNCTUATION_TO_SPACES).decode()
    if not spaced.isascii():
        spaced = _OTHER_BREAKS.sub(lambda found: f" {found[1] or ''} ", spaced)
    return spaced.split()


def cue_counts(words: list[str]) -> dict[str, int]:
    """For each cue, how many of its phrases the words hold."""
    pattern, cue_of = _phrases()
    counts = dict.fromkeys(_PHRASES, 0)
    for phrase in pattern.findall(f" {' '.join(words)} "):
        counts[cue_of[phrase]] += 1
    return counts


@functools.cache
def _phrases() -> tuple[re.Pattern[str], dict[str, str]]:
    """One pattern finds the longest phrase at each word. It tries those of one initial only."""
    cue_of = {
        " ".join(words_of(phrase)) + ("" if phrase.endswith("*") else " "): cue
        for cue, phrases in _PHRASES.items()
        for phrase in phrases.split(",")
    }
    by_initial = groupby(sorted(cue_of, key=lambda p: (p[0], -len(p))), lambda p: p[0])
    branches = (f"{initial}(?:{'|'.join(p[1:] for p in own)})" for initial, own in by_initial)
    return re.compile(f" (?=({'|'.join(branches)}))"), cue_of
