import math

import pytest

from websim.core.errors import SourceError
from websim.search.tuning.judgments import Judgments
from websim.search.tuning.labels import read_judgments

A, B, C, D = (f"https://site.example/{name}" for name in "abcd")
IDS = {A: "a", B: "b", C: "c", D: "d", "https://site.example/x,y": "xy"}
GROUPS = f"{A},café\n{B},café\n{C},tea\n{D},tea\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "labels.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_judgments(path, IDS.get)

    return read


def similar_pairs(judgments):
    return {a + b for a, row in judgments.grades.items() for b in row if row[b] > 0 and a != b}


@pytest.mark.parametrize(
    "content",
    [
        GROUPS,
        "url,group\n" + GROUPS,
        "My labels\n\nURL;Topic\r\n" + GROUPS.replace(",", ";").replace("\n", "\r\n"),
        "# checked twice\n" + GROUPS.replace(",", " , ") + ",\n\n",
        GROUPS.encode("utf-8-sig"),
        GROUPS.encode("cp1252"),
        GROUPS.replace(",", "\t").encode("utf-16"),
        GROUPS.replace("café", "Cafe\u0301", 1),
        f"group,note,url\n1,new,{A}\n1,,{B}\n2,old,{C}\n2,,{D}\n",
        "Page,About\nURL,Group,Count\n,(name),(n)\n" + GROUPS + "Total,,4\n",
        "```csv\nsep=;\nurl;group\n" + GROUPS.replace(",", ";") + ";\n;\n```\n",
        GROUPS.replace("tea", "ｔｅａ.", 1).replace("café", '"café', 1),
        f"{A},1\n{B},1.0\n{C},2.0\n{D},2\n",
        pytest.param(
            "url,group,main_text\n" + GROUPS.replace("\n", ',"' + "# Words,\n\n" * 20_000 + '"\n'),
            id="long cells",
        ),
        f"{A},{B}\n{C},{D}\n",
        f"a,b,similar\n{A},{B},yes\n{A},{C},no\n{C},{D},TRUE\n",
        f"{A};{B};0,5\n{A};{D};0\n{D};{C};2\n",
    ],
)
def test_the_same_labels_in_any_form_read_alike(read, content):
    assert similar_pairs(read(content)) == {"ab", "ba", "cd", "dc"}


def test_qrels_hold_one_way_only(read):
    assert read(f"{A} 0 {B} 2\n{A} 0 {C} 0\n").grades == {"a": {"b": 2, "c": 0}}


def test_outliers_of_a_clustering_form_no_group(read):
    assert similar_pairs(read(f"{A},0\n{B},0\n{C},-1\n{D},-1\n")) == {"ab", "ba"}


def test_a_comma_in_a_url_is_no_delimiter_in_a_file_with_tabs(read):
    assert similar_pairs(read(f"https://site.example/x,y\t{A}\n")) == {"xya", "axy"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GROUPS + "\nhttps://site.example/e,tea\n", "line 6: the index has no page"),
        ("https://site.example/e,tea\n" + GROUPS, "line 1: the index has no page"),
        (GROUPS + f"{A}\n", "line 5: field 2 is missing"),
        (GROUPS + f"{A},tea,hot\n", "line 5: 3 fields"),
        (f"{A},{B},1\n{A},{C},maybe\n", "line 2: the grade is 'maybe'"),
        (f"{A},{B},1\n{A},{C},nan\n", "line 2: the grade is 'nan'"),
        (f"{A},{B},{C}\n", "line 1: 3 pages"),
        (f"{A}\n{B}\n", "line 1: a page without a label"),
        (f"{A},tea,hot\n", "line 1: several columns"),
        ("", "names no indexed page"),
        (b"PK\x03\x04\0\0", "not a text file"),
    ],
)
def test_a_fault_is_named_with_its_line(read, content, message):
    with pytest.raises(SourceError, match=message):
        read(content)


def test_precision_recall_and_ndcg_of_a_worked_example():
    judgments = Judgments.from_pairs([("q", "a", 3), ("q", "b", 1), ("q", "c", 1)], both_ways=False)
    precision, recall, ndcg = judgments.measure("q", ["x", "a", "b"], k=2)
    assert (precision, recall) == (1 / 2, 1 / 3)
    assert ndcg == pytest.approx((3 / math.log2(3)) / (3 + 1 / math.log2(3)))
