import re

import pytest
from frostwork import encoding as whatwg

from tests.sources.samples import Read, write
from websim import Html
from websim.core.capture import Request
from websim.indexer.sources import charsets

TEXTS = {
    "windows-1251": "Городская библиотека открывает новый читальный зал для школьников.",
    "koi8-r": "Городская библиотека открывает новый читальный зал для школьников и студентов.",
    "shift_jis": "市立図書館は、来月から学生のために新しい閲覧室を開きます。ぜひご利用ください。",
    "euc-jp": "市立図書館は、来月から学生のために新しい閲覧室を開きます。ぜひご利用ください。",
    "gbk": "市图书馆将从下个月开始为学生开放新的阅览室，欢迎大家前来学习和借书。",
    "big5": "市立圖書館將從下個月開始為學生開放新的閱覽室，歡迎大家前來學習和借書。",
    "euc-kr": "시립 도서관은 다음 달부터 학생들을 위해 새로운 열람실을 엽니다.",
    "utf-8": "Die Bücherei öffnet – 図書館",
}


def html(head, text):
    return f"<html><head>{head}</head><body><p>{text}</p></body></html>"


@pytest.mark.parametrize("encoding", TEXTS)
@pytest.mark.parametrize(
    ("head", "header"),
    [
        ("", ""),
        ("", "text/html; charset={}"),
        ("<meta charset={}>", ""),
        ("<style>" + "p{{}} " * 900 + "</style><meta charset={}>", ""),
        ("<meta charset=utf-8>", ""),
        ("<meta charset=klingon>", ""),
    ],
    ids=["none", "header", "meta", "late", "utf8", "unknown"],
)
def test_the_text_is_right_whatever_is_declared(encoding, head, header):
    text = html(head.format(encoding), TEXTS[encoding])
    assert charsets.decode_html(text.encode(encoding), header.format(encoding))[0] == text


def test_an_encoding_of_seven_bits_is_read_where_it_is_declared():
    text = html("<meta charset=iso-2022-jp>", TEXTS["euc-jp"])
    assert charsets.decode_html(text.encode("iso-2022-jp"))[0] == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_overrules_a_declaration(tmp_path, encoding):
    text = html("<meta charset=gbk>", TEXTS["utf-8"])
    [document] = Read(write(tmp_path, {"page": ("\ufeff" + text).encode(encoding)})).documents
    assert document.html == text


@pytest.mark.parametrize(
    "words", ["café", "© 1999", "It’s 5 €", "naïve résumé", "a\xa0\xa0\xa0b" * 9]
)
def test_a_few_undeclared_signs_are_western(words):
    assert words in charsets.decode_html(html("", words).encode("cp1252"))[0]


def test_a_short_text_keeps_its_declaration():
    text = html("<meta charset=iso-8859-2>", "Łódź")
    assert charsets.decode_html(text.encode("iso-8859-2"))[0] == text


def test_utf8_survives_a_stray_byte():
    decoded, _ = charsets.decode_html(html("", TEXTS["gbk"]).encode() + b"\xa9 1999")
    assert TEXTS["gbk"] in decoded


@pytest.mark.parametrize(
    ("css", "encoding"),
    [
        ('p{font-family:"Шрифт"}', "windows-1251"),
        ('@charset "koi8-r";p{font-family:"Шрифт"}', "koi8-r"),
        ('p{font-family:"Шрифт"}', "utf-8"),
    ],
)
def test_a_stylesheet_has_its_own_encoding_or_its_pages(tmp_path, css, encoding):
    text = html("<meta charset=windows-1251>", "Да").encode("cp1251")
    [document] = Read(write(tmp_path, {"p.html": text, "s.css": css.encode(encoding)})).documents
    sheet = document.resources.fetch(Request(document.address.replace("p.html", "s.css")))
    assert sheet.body.decode(sheet.content_type.partition("charset=")[2]) == css


def test_sniffing_agrees_with_the_html5lib_cases(shared_data):
    folder = shared_data / "formats/html5lib-tests"
    data = b"".join(path.read_bytes() for path in folder.glob("*.dat"))
    cases = re.findall(rb"#data\n(.*?)\n#encoding\n([\w-]+)", data, re.DOTALL)
    assert len(cases) == 82
    differing = []
    for body, label in cases:
        expected, found = whatwg.resolve_label(label.decode()), charsets.encoding_of(body)
        # The cases' default is windows-1252, which reads ASCII as UTF-8 does.
        if found != expected and (expected, found) != ("windows-1252", "UTF-8"):
            differing.append(body)
    # A <meta> inside a script or a style is text, "Content-Type " counts despite its space, and
    # valid UTF-8 overrules its declaration.
    kinds = rb'<(script|style)[^>]*>[^<]*<meta|"Content-Type "|\xe3\x83\x95'
    assert len(differing) == 6 and all(re.search(kinds, body) for body in differing)
    assert charsets.decode_html((folder / "test_big5.txt").read_bytes())[1] == "Big5"


def test_the_domain_of_a_page_helps_to_guess_its_encoding():
    body = "<p>čaj</p>".encode("iso-8859-2")
    read = Read(Html(body, "https://novine.example.hr/"), Html(body, "https://paper.example.com/"))
    assert ["čaj" in capture.opener.open().html for capture in read.captures] == [True, False]
