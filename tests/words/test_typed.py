"""What people type, and the page that they mean."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.words.made import FILLER, index_of, marked, names, page

TEXTS = {
    "c": "Pointers in C are addresses. C has no classes, and C is small.",
    "cpp": "Templates make C++17 and C++ generic.",
    "csharp": "Records in C#, which runs on .NET, are values.",
    "fishing": "Cast the net, mend the net, and dry the net.",
    "new": "Release v2.4.1 mends the export.",
    "old": "Release 1.2.4 has 241 changes, and 4.1.2b follows.",
    "setting": "Raise work_mem for large sorts.",
    "licence": "This work and any work based on this work, and a mem of it.",
    "camel": "Call billing.fetchInvoiceTotals(year) once.",
    "wireless": "Join the Wi-Fi of the guest house.",
    "joined": "Send an email from nodejs.",
    "sql": "A query may begin WITH a list of tables.",
    "prose": "Tea with milk, with sugar, with lemon or with nothing.",
    "meadow": "The water table sinks in August.",
    "dinner": "Put water on the table. Pour water. Table manners matter, and water stains a table.",
    "reversed": "A jug of table-water stands there, near the waters' tables.",
    "option": "Pass --verbose to see more, or && to go on.",
    "talk": "A verbose speaker gave a verbose and verbose talk.",
    "star": "A* finds a path. R&D at AT&T costs €50, or 15% of 1,000,000, by 10:30.",
    "bare": "A team of R and D, a D and an R, ate 50 of 50 at 10 or 30, with 15 of 15 in a row.",
    "inner": "Call openGitHubIssue, OAuth2Client, EC2VPCConfig or sha256sum in Vue.js-based code.",
    "spaced": "Log in as RFC 7231 says, and don’t panic in a thunderstorm.",
    "signs": "Open Settings --> (>) Privacy — as Dr. Lee of the U.S. Navy says. "
    'I ❤️ a 27" or 24" screen🎉',
    "warning": "Mind ⚠️ room 81, and 16 steps to Debian 15.2.",
    "major": "It needs Debian 16.4 or Windows 8.1.",
    "logic": "The logic is simple.",
    "dense": "Water rises when the water in a river is high, and the water in the water meadow "
    "follows the water of the high water mark.",
    "vacuum": "Run vacuum before the replication starts.",
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    pages = [page(name, f"{text} {FILLER}", title="Ship-notes") for name, text in TEXTS.items()]
    with index_of(tmp_path_factory.mktemp("typed"), pages) as made:
        yield made


@pytest.mark.parametrize(
    ("typed", "name", "match"),
    [
        ("C", "c", "C"),
        ("c++", "cpp", "C++"),
        ("C#", "csharp", "C#"),
        (".NET", "csharp", "NET"),
        ("2.4.1", "new", "v2.4.1"),
        ("4.1.2", "old", "4.1.2b"),
        ("2.4", "new", "v2.4.1"),
        ("release v1.2.4", "old", "1.2.4"),
        ("work_mem", "setting", "work_mem"),
        ("work mem", "setting", "work_mem"),
        ("WORK_MEM", "setting", "work_mem"),
        ("invoice totals", "camel", "billing.fetchInvoiceTotals(year"),
        ("fetch_invoice_totals()", "camel", "billing.fetchInvoiceTotals(year"),
        ("wifi", "wireless", "Wi-Fi"),
        ("e-mail", "joined", "email"),
        ("Node.js", "joined", "nodejs"),
        ("WITH", "sql", "WITH"),
        ("--verbose", "option", "--verbose"),
        ("&&", "option", "&&"),
        *((typed, "star", typed) for typed in ("A*", "R&D", "€50", "15%", "10:30")),
        ("ship notes sorts", "setting", "sorts"),
        ("att", "star", "AT&T"),
        ("1000000", "star", "1,000,000"),
        ("GitHub", "inner", "openGitHubIssue"),
        ("oauth", "inner", "OAuth2Client"),
        ("vpc", "inner", "EC2VPCConfig"),
        ("sha256", "inner", "sha256sum"),
        ("vuejs", "inner", "Vue.js-based"),
        ("how do I join the guests", "wireless", "guest"),
        ('"settings privacy - as Dr Lee"', "signs", "Lee"),
        ('"US Navy"', "signs", "Navy"),
        ("❤", "signs", "❤️"),
        ("🎉", "signs", "screen🎉"),
        ('27" screen or 24" screen', "signs", "27"),
        ("Debian 16", "major", "16.4"),
        ("windows 8 1", "major", "8.1"),
        ('"water mark"', "dense", "mark"),
        ('"release 2.4.1"', "new", "v2.4.1"),
        ('"make C++"', "cpp", "C++17"),
        ('"the wifi"', "wireless", "Wi-Fi"),
        ('"dont panic"', "spaced", "don’t"),
    ],
)
def test_the_first_hit(index, typed, name, match):
    best = index.similar(text=typed)[0]
    assert (names([best]), best.weak, best.corrected) == ([name], False, {})
    assert match in marked(best)


@pytest.mark.parametrize("typed", ['"water table"', "“Water  Table”", 'August "water table"'])
def test_a_phrase_is_needed_as_it_is_written(index, typed):
    assert names(index.similar(text=typed)) == ["meadow"]


def test_a_phrase_that_no_page_has_finds_nothing(index):
    assert index.similar(text='"table sinks water" ferry') == index.similar(text='"vacum"') == []
    assert names(index.similar(text='"or with nothing"')) == ["prose"]
    two = '"the ferry leaves the north quay at seven" "may bring bicycles, although space on'
    assert index.similar(text=f'{two} deck is short during ferry"') == []
    assert "meadow" in names(index.similar(text='"table water'))


@pytest.mark.parametrize(
    ("typed", "corrected", "name"),
    [
        ("vacum", {"vacum": "vacuum"}, "vacuum"),
        ("run rplicaton", {"rplicaton": "replication"}, "vacuum"),
        ("wrok_mem", {"wrok_mem": "work_mem"}, "setting"),
        ("login", {"login": "log in"}, "spaced"),
        ("RFC7231", {"RFC7231": "rfc 7231"}, "spaced"),
        ("storm", {"storm": "thunderstorm"}, "spaced"),
        ("thunder", {"thunder": "thunderstorm"}, "spaced"),
        ("lo_gik", {}, None),
        ("Ugust", {}, None),
        ("2.4.2", {}, None),
        ("xylophone", {}, None),
    ],
)
def test_a_word_that_no_page_has_gets_the_nearest(index, typed, corrected, name):
    hits = index.similar(text=typed, k=1)
    assert [(names([hit])[0], hit.corrected) for hit in hits] == [(name, corrected)] * bool(name)


def test_a_word_that_only_other_pages_have_is_not_corrected(index):
    assert index.similar(text="sorts", url_prefix="https://site.example/old") == []


@pytest.mark.parametrize(
    ("typed", "strong", "weak"),
    [
        ("work_mem", ["setting"], []),
        ("work-mem", ["setting"], ["licence"]),
        ("lemon sugar pointers", ["prose"], ["c"]),
        ("lemon xylophone trombone", [], ["prose"]),
    ],
)
def test_a_hit_that_lacks_most_of_the_query_is_weak(index, typed, strong, weak):
    hits = index.similar(text=typed)
    assert [(name, hit.weak) for name, hit in zip(names(hits), hits, strict=True)] == [
        *((name, False) for name in strong),
        *((name, True) for name in weak),
    ]


def test_a_passage_finds_the_page_that_says_the_same(index):
    unknown = " ".join(f"word{number}" for number in range(100))
    passage = f'By August, he said, "the tables of water have sunk", and sink more. {unknown}'
    best = index.similar(text=passage)[0]
    assert names([best]) == ["meadow"] and not best.corrected
    assert best.weak and {"water", "August"} <= set(marked(best))


def test_odd_pages_are_indexed_and_found(tmp_path):
    """With a pattern that takes quadratic time, this would run for hours."""
    odd = ["100," * 100_000, "α-" + "ACGT" * 100_000, "a" + "\u0301" * 20_000]
    made = [page(str(number), f"A gene sequence: {text}") for number, text in enumerate(odd)]
    made.append(
        page("sign", title="Gene sequence", html=f"<a href=/>¶</a><h2>Boats</h2><p>{FILLER}")
    )
    with index_of(tmp_path, made) as index:
        hits = index.similar(text='"gene sequence"')
        assert len(hits) == 4 and all(len(hit.snippet) < 250 for hit in hits)


PIECES = st.sampled_from(['"', " ", "ferry ", "work_", "C++", "-", ".", "\0", "\ud800", "猫", "İ"])


@settings(max_examples=300, deadline=None)
@given(st.lists(PIECES | st.text(max_size=4), min_size=1).map("".join).filter(str.strip))
def test_any_query_gives_scores_in_order_and_marks_in_the_snippet(index, typed):
    hits = index.similar(text=typed, explain=True)
    scores = [hit.score for hit in hits]
    assert scores == sorted(scores, reverse=True) and all(0 < score <= 1 for score in scores)
    for hit in hits:
        edges = [0, *(edge for mark in hit.marks for edge in mark), len(hit.snippet)]
        assert edges == sorted(edges)
