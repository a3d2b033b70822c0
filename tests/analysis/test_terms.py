import pytest

from websim.core.blocks import BlockClass
from websim.indexer.vectors.languages import detect_language
from websim.indexer.vectors.terms import count_terms


def counted(text, language=None):
    return count_terms(["", text, "", "", "", ""], language or detect_language(text))


def terms(text, language=None):
    """Those that count as Main Text."""
    counts = counted(text, language)
    return set(counts.terms[counts.counts[:, BlockClass.MAIN_TEXT] > 0].tolist())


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


def test_turkish_capitals_give_the_same_terms_with_or_without_their_dots():
    text = "balıkçıların ışığı için kitabını istiyor"
    assert terms(text, "tr") == terms(text.upper(), "tr")
    assert terms(text, "tr") == terms(text.replace("i", "İ").upper(), "tr")


def test_english_lines_on_a_french_page_lose_their_function_words():
    page = "Le but de la rencontre\nThe players of the teams are resting"
    assert terms(page, "fr") == terms("but rencontre", "fr") | terms("player team rest", "en")
