import unicodedata

import pytest

from tests.words.made import index_of, names, page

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


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    pages = [page(code, text, language=code, title="-") for code, text, _ in PAGES]
    pages += [page(f"{c}-loud", text.upper(), language=c, title="+") for c, text, _ in PAGES]
    pages += [page("other", "Engineers will raise the harbour wall")]
    with index_of(tmp_path_factory.mktemp("languages"), pages) as made:
        yield made


@pytest.mark.parametrize(("language", "words"), [(code, words) for code, _, words in PAGES])
def test_a_word_finds_its_page_in_any_case_and_without_accents(index, language, words):
    for word in words.split():
        letters = unicodedata.normalize("NFD", word)
        bare = "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")
        for query in (word, letters, word.upper(), word.lower(), bare, bare.upper()):
            hits = index.similar(text=query, language=language)
            assert set(names(hits)) == {language, f"{language}-loud"}, query
            assert not any(hit.weak or hit.corrected or not hit.marks for hit in hits), query


@pytest.mark.parametrize(
    ("typed", "language"),
    [("lodz", "pl"), ("oeuvre", "fr"), ("strasse", "de"), ("Kind", "de"), ("школа", "ru")],
)
def test_another_spelling_or_form_of_a_word_finds_it(index, typed, language):
    best = index.similar(text=typed)[0]
    assert best.url.startswith(f"https://site.example/{language}") and not best.corrected


def test_a_stem_of_one_language_finds_nothing_in_another(tmp_path):
    pages = [page("en", "A kind word"), page("de", "Das Kind spielt", language="de")]
    with index_of(tmp_path, pages) as index:
        assert names(index.similar(text="Kindern")) == ["de"]


def test_function_words_find_a_page_only_if_the_query_has_no_others(index):
    assert names(index.similar(text="the harbour")) == ["other"]
    assert "other" in names(index.similar(text="the"))


@pytest.mark.parametrize(
    ("language", "compound", "part"),
    [
        ("de", "Hochwasserwarnungen", "Warnung"),
        ("nl", "fietsverzekering", "verzekeringen"),
        ("sv", "cykelförsäkring", "försäkring"),
        ("fi", "polkupyörävakuutus", "vakuutus"),
    ],
)
def test_a_compound_is_found_by_its_last_part_after_that_word(tmp_path, language, compound, part):
    pages = [page(name, word, language) for name, word in (("long", compound), ("own", part))]
    with index_of(tmp_path, pages) as index:
        hits = index.similar(text=part)
        assert names(hits) == ["own", "long"] and not hits[1].weak


def test_a_snippet_without_spaces_is_short_and_marks_the_word_alone(tmp_path):
    text = (
        "今日は朝から雨が降っています。" * 30
        + "午後に東京タワーへ行きました。"
        + "夜は家です。" * 30
    )
    with index_of(tmp_path, [page("ja", text, language="ja")]) as index:
        [hit] = index.similar(text="東京タワー")
        assert [hit.snippet[start:end] for start, end in hit.marks] == ["東京タワー"]
        assert len(hit.snippet) < 120
        assert index.similar(text='"雨が"') and not index.similar(text='"雨は"')
