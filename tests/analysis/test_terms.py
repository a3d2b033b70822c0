import unicodedata

import pytest

from websim.core.blocks import BlockClass
from websim.indexer.vectors.languages import detect_language
from websim.indexer.vectors.terms import count_terms, count_words


def counted(text, language=None):
    return count_terms(["", text, "", "", "", ""], language or detect_language(text))


def terms(text, language=None):
    """Those that count as Main Text."""
    counts = counted(text, language)
    return set(counts.terms[counts.counts[:, BlockClass.MAIN_TEXT] > 0].tolist())


def finds(query, text, language):
    return bool(
        set(count_words(query).terms.tolist()) & set(counted(text, language).terms.tolist())
    )


def test_stems_are_counted_by_class_without_stop_words():
    counts = count_terms(["Computers", "The computer is computing", "", "", "", "Menu"], "en")
    by_word = dict(zip(counts.words, counts.counts.tolist(), strict=True))
    assert by_word == {"computers": [1, 2, 0, 0, 0, 0], "menu": [0, 0, 0, 0, 0, 1]}


@pytest.mark.parametrize(
    ("one", "alike", "unrelated"),
    [
        ("北京的天气预报说明天下雨", "明天北京天气晴朗", "股票市场的价格上涨了"),
        ("東京の天気は晴れです", "明日の東京の天気です", "新しいカメラが発売されたのです"),
        ("พยากรณ์อากาศวันนี้ฝนตก", "พรุ่งนี้อากาศร้อน", "ตลาดหุ้นปิดบวก"),
        ("الطَّقْسُ جميل في المدينة", "الطقس بارد", "ارتفعت الأسعار في السوق"),
        ("Die Häuser der Altstadt sind schön", "Das Haus wird verkauft", "Der Zug ist zu spät"),
        ("Новые книги в библиотеке", "Эта книга очень старая", "Поезд опоздал в пятницу"),
    ],
)
def test_texts_share_terms_only_where_they_share_words(one, alike, unrelated):
    assert terms(one) & terms(alike)
    assert not terms(one) & terms(unrelated)


@pytest.mark.parametrize(
    "disguised", ["pаsswоrd", "pass\u00adword", "pass\u200bword", "ｐａｓｓｗｏｒｄ", "PΑSSWΟRD"]
)
def test_a_disguised_word_is_the_word(disguised):
    assert terms(disguised, "en") == terms("password", "en")


def test_a_cyrillic_word_is_not_read_as_latin():
    assert terms("сор", "en") != terms("cop", "en")


def test_the_text_outweighs_a_wrong_declaration_unless_it_is_short():
    german = "Die Brücke über den Fluss wird im nächsten Jahr neu gebaut. " * 5
    assert detect_language(german, "en-us") == "de"
    assert detect_language("Login", "fr") == "fr"


def test_a_query_meets_the_stems_of_its_own_language():
    assert terms("Haus", "de") <= set(count_words("Wärmepumpen für alte Häuser").terms.tolist())


PAGES = [
    ("en", "A naïve café serves piñatas", "naïve café piñatas"),
    ("de", "Die Kinder sehen im Museum das Recht in Not an der Straße", "Kinder Recht Not Straße"),
    (
        "fr",
        "Le but de l'été : du thé et l'œuvre d'une péniche chargée",
        "but été thé œuvre chargée",
    ),
    ("es", "El sistema da trabajo y información a los niños", "sistema trabajo información niños"),
    ("pt", "A viagem ao trabalho traz informações", "viagem trabalho informações"),
    ("it", "La città ha un governo e una casa", "città governo casa"),
    ("pl", "Łódź ma piękne żółte ulice", "Łódź piękne żółte"),
    ("da", "En by på øen har blåbær", "by øen blåbær"),
    ("hu", "A városokból érkező gyerekek", "városokból érkező gyerekek"),
    ("fi", "Järvellä soudetaan kesäisin", "Järvellä kesäisin"),
    ("tr", "IRMAK kıyısında İstanbul'un ışıkları", "ırmak kıyısında İstanbul ışıkları"),
    ("vi", "Thành phố Đà Nẵng đẹp", "phố Đà Nẵng"),
    ("el", "Οι δρόμοι της θάλασσας", "δρόμοι θάλασσας"),
    ("ru", "Зелёные ёлки растут у новой школы", "Зелёные ёлки школы"),
    ("uk", "Київські вулиці мають історію", "Київські вулиці"),
    ("sr", "Београдске улице и mostovi", "Београдске mostovi"),
    ("ar", "أسعار الكتب في المدينة", "أسعار الكتب"),
    ("hi", "बाज़ार में किताबें बिकती हैं", "बाज़ार किताबें"),
    ("zh", "我家的猫喜欢中国首都的和平", "猫 首都 和平"),
    ("ja", "京都でうどんを食べて猫を見ました", "京都 うどん 猫"),
    ("ko", "우리집에서 학교까지 걸었다", "집 학교"),
    ("th", "วันนี้ฝนตกและน้ำท่วม", "ฝน น้ำ ท่วม"),
]


@pytest.mark.parametrize(("language", "text", "words"), PAGES, ids=[page[0] for page in PAGES])
def test_a_word_finds_its_page_in_any_case_and_without_accents(language, text, words):
    for word in words.split():
        letters = unicodedata.normalize("NFD", word)
        bare = "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")
        for query in (word, letters, word.upper(), word.lower(), bare, bare.upper()):
            assert finds(query, text, language), query
            assert finds(query, text.upper(), language), query
        assert not finds(word, "Engineers will raise the harbour wall", "en")


@pytest.mark.parametrize(
    ("typed", "word", "language"),
    [("lodz", "Łódź", "pl"), ("oeuvre", "œuvre", "fr"), ("strasse", "Straße", "de")],
)
def test_a_letter_can_be_typed_on_an_english_keyboard(typed, word, language):
    assert finds(typed, word, language)


def test_turkish_capitals_give_the_same_terms_with_or_without_their_dots():
    text = "balıkçıların ışığı için kitabını istiyor"
    assert terms(text, "tr") == terms(text.upper(), "tr")
    assert terms(text, "tr") == terms(text.replace("i", "İ").upper(), "tr")


def test_english_lines_on_a_french_page_lose_their_function_words():
    page = "Le but de la rencontre\nThe players of the teams are resting"
    assert terms(page, "fr") == terms("but rencontre", "fr") | terms("player team rest", "en")


def test_function_words_of_a_query_count_only_if_it_has_no_others():
    assert not finds("the harbour", "Une tasse de thé", "fr")
