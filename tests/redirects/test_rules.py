"""The rules, as the real servers follow them."""

import random
from urllib.parse import quote, unquote_to_bytes

import pytest

from tests.redirects.web_servers import running
from websim import UsageError
from websim.core.identity import normal_url
from websim.core.page import PageInfo
from websim.search.answers import Answer
from websim.search.redirects import apache, nginx
from websim.search.redirects.redirects import Redirects
from websim.search.redirects.rows import Redirect
from websim.search.sides import Answered, paired

OLD, NEW = "https://old.example", "https://new.example"
HOSTILE = [
    *"$%\"' ;{}\\\n\r\t#*?&=+.()[]|^~`<>!,@:éЯ日aB",
    *("$1", "%1", "${HOME}", "%{HTTP_HOST}", "$uri", ":name", ":splat", ".*", "%41", "\\n", '";}'),
]


def found(moves, others=(), roots=("", ""), doubtful=()):
    """Rows for these moves, in a new site that has their targets and `others`."""

    def side(urls, root):
        infos = (PageInfo(url, 1, url, "site", "source", "digest") for url in urls)
        return Answered("side", [[Answer(info.url, 1, 200, info)] for info in infos], root)

    new = [to for to in moves.values() if to and to not in moves]
    sides = paired(side(moves, roots[0]), side([*new, *others], roots[1]))
    rows = [
        Redirect(url, to, 0.5 if url in doubtful else 0.99, "content", (), "", "")
        for url, to in moves.items()
    ]
    return Redirects(rows, sides, [])


def on_one_host(moves, others=()):
    moves = {OLD + old: new and OLD + new for old, new in moves.items()}
    return found(moves, [OLD + path for path in others])


def in_folders(moves, others=()):
    moves = {f"file:///old/{quote(old)}": f"file:///new/{quote(new)}" for old, new in moves.items()}
    others = [f"file:///new/{quote(name)}" for name in others]
    return found(moves, others, ("file:///old/", "file:///new/"))


@pytest.fixture(params=["nginx", "nginx at scale", "apache", "apache at scale", "htaccess"])
def install(request, monkeypatch):
    """Gives the rules of some rows, and a server that follows them."""
    kind, _, scale = request.param.partition(" ")
    if scale:
        monkeypatch.setattr(nginx, "MOST_SINGLE", 0)
        monkeypatch.setattr(apache, "GROUP", 2)

    def start(rows, files=()):
        rules = rows.rules("nginx" if kind == "nginx" else "apache")
        return rules, running(kind, rules.text, files)

    return start


def answers(server, expected, host="old.example"):
    """For each path, where it is redirected to for good, or else its status."""
    got = {path: server.ask(path, host) for path in expected}
    return {path: to if status == 301 else status for path, (status, to) in got.items()}


def test_a_rule_matches_its_url_and_no_other(install):
    moves = {"/a.html": "/x", "/A.html": "/y", "/caf%C3%A9(1).html": "/th%C3%A9%2Fx#top"}
    expected = {
        **moves,
        "/a.html?utm_source=mail": "/x",
        "/caf%c3%a9%281%29.html": "/th%C3%A9%2Fx#top",
        **dict.fromkeys(["/a.htmlx", "/a.html/b", "/b/a.html", "/aXhtml", "/a.HTML", "/a"], 404),
    }
    with install(on_one_host(moves))[1] as server:
        assert answers(server, expected) == expected


def test_a_query_chooses_the_rule_and_is_not_passed_on(install):
    moves = {"/p.php?id=3": "/three", "/p.php?id=4": "/p.php?id=40", "/p.php": "/all?sort=new"}
    moves["/p.php?q=a|b%3Ec:d"] = "/signs"
    expected = {**moves, "/p.php?id=40": 200, "/p.php?id=33": 200, "/p.php?id=3&x=1": 200}
    with install(on_one_host(moves), ["p.php"])[1] as server:
        assert answers(server, expected) == expected


def test_files_have_the_urls_that_a_server_and_wget_give_them(install):
    moves = {
        "docs/index.html": "manual/index.html",
        "a.html": "a/index.html",
        "b/index.html": "b.html",
        "index.php": "index.html",
        "p.php?id=3": "three.html",
        "p.php?q=é f%2Fg.html": "four.html",
        "what?.html": "100%.html",
    }
    expected = {
        **dict.fromkeys(["/docs/index.html", "/docs/", "/docs"], "/manual/index.html"),
        "/a.html": "/a/index.html",
        "/a/index.html": 200,
        "/a/": 200,
        "/b/index.html": "/b.html",
        "/b/": "/b.html",
        "/b": 404,
        "/index.php": "/index.html",
        "/": 200,
        "/docs/other.html": 404,
        "/p.php?id=3": "/three.html",
        "/p.php?q=%C3%A9%20f/g": "/four.html",
        "/what%3F.html": "/100%25.html",
        "/100%25.html": 200,
    }
    with install(in_folders(moves), moves.values())[1] as server:
        assert answers(server, expected) == expected


def test_one_server_may_answer_for_the_old_hosts_and_the_new_one(install):
    moves = {
        f"{OLD}/a/index.html": f"{NEW}/a/",
        f"{OLD}/b.html": f"{NEW}/c.html",
        f"{OLD}/c.html": f"{NEW}/b.html",
    }
    own = {"/a/index.html": f"{NEW}/a/", "/a/": f"{NEW}/a/", "/b.html": f"{NEW}/c.html"}
    for more in ({}, {"https://shop.example/b.html": f"{NEW}/shop"}):
        with install(found(moves | more), ["a/index.html", "b.html", "c.html"])[1] as server:
            assert answers(server, own) == answers(server, own, "WWW.old.example:80") == own
            assert set(answers(server, own, "new.example").values()) == {200}
            shop = answers(server, ["/b.html"], "shop.example")
            assert shop == {"/b.html": f"{NEW}/shop" if more else 200}


def test_hosts_may_differ_in_their_port_alone(install):
    rows = found({"http://site.example:81/a.html": "https://site.example:82/a.html"})
    with install(rows, ["a.html"])[1] as server:
        assert server.ask("/a.html", "site.example:81") == (301, "https://site.example:82/a.html")
        assert server.ask("/a.html", "site.example:82") == (200, "")


def test_hostile_urls_stay_urls(install):
    rng = random.Random(7)

    def name(number):
        return f"{''.join(rng.choices(HOSTILE, k=rng.randint(1, 6)))}-{number}"

    def path(number):
        """As a link may have it, with all raw that a browser leaves so."""
        raw = rng.choice(["", "$\"';{}*&=+()[]|^~`<>!,@:"])
        query = f"?q={quote(name(number), raw + chr(92))}" * (rng.random() < 0.4)
        return normal_url(f"{OLD}/{quote(name(number), raw)}{query}").removeprefix(OLD)

    moves = {path(number): path(-number) for number in range(1, 200)}
    rules, started = install(on_one_host(moves))
    assert (rules.count, rules.left_out) == (len(moves), {})
    with started as server:
        for old, new in moves.items():
            status, to = server.ask(old)
            assert (status, unquote_to_bytes(to)) == (301, unquote_to_bytes(new)), old
            assert to.count("?") == new.count("?")
            assert server.ask(to)[0] == server.ask(old + "0")[0] == 404, old


def test_what_a_server_cannot_take_is_left_out_and_counted(install):
    long = "/" + "/".join(["word" * 10] * 60)
    moves = {long: "/a", "/b": long + "er", long * 4: "/c", "/d": long * 4 + "er", "/100%": "/e"}
    moves |= {"/nul%00": "/f", "/#/route": "/g", "/h": "/#/other"}
    rules, started = install(on_one_host(moves))
    assert rules.left_out == {"route": 1, "inexpressible": 4}
    assert f"# {rules.summary}\n" in rules.text
    expected = {long: "/a", "/b": long + "er", "/h": "/#/other", "/d": 404}
    with started as server:
        assert answers(server, expected) == expected


def test_thousands_of_rules_load_and_hold():
    moves = {f"/{n % 7}/page-{n}/": f"/new/{n}" for n in range(2000)}
    moves |= {f"/view.php?id={n}": f"/item/{n}" for n in range(2000)}
    expected = dict(list(moves.items())[::37]) | {"/view.php?id=2000": 404, "/1/page-2/": 404}
    for kind in ("nginx", "apache"):
        with running(kind, on_one_host(moves).rules(kind).text) as server:
            assert answers(server, expected) == expected


def netlify_lines(rules):
    return [line for line in rules.text.splitlines() if not line.startswith("#")]


def test_chains_are_followed_to_their_end_and_loops_are_left_out():
    moves = {"/a.htm": "/b.htm", "/b.htm": "/c", "/d": "/e", "/e": "/d", "/f": "/g", "/g": None}
    rules = on_one_host(moves | {"/caf%c3%a9": "/caf%C3%A9"}).rules("netlify")
    assert netlify_lines(rules) == ["/a.htm /c 301", "/b.htm /c 301"]
    assert rules.left_out == {"no_successor": 2, "loop": 3}


def test_a_folder_names_no_host_so_its_path_cannot_lead_to_itself():
    rows = found({"file:///old/a/index.html": f"{NEW}/a/"}, roots=("file:///old/", ""))
    assert rows.rules("nginx").left_out == {"loop": 1}


def test_doubtful_rows_get_a_rule_only_if_asked_for():
    rows = found({f"{OLD}/a.htm": f"{NEW}/b"}, doubtful=[f"{OLD}/a.htm"])
    assert rows.rules("netlify").left_out == {"doubtful": 1}
    assert netlify_lines(rows.rules("netlify", 0.5)) == [f"/a.htm {NEW}/b 301"]
    with pytest.raises(UsageError, match="choose from nginx"):
        rows.rules("caddy")


def test_netlify_gets_no_splat_or_placeholder():
    moves = {"/a*": "/x", "/:name": "/x", "/p?id=:id": "/x", "/p": "/x", "/p?id=4": "/p?id=5"}
    moves |= {"/p?id=3": "/x", "/Help:Me%20now.htm": "/:splat", "/docs/index.html": "/y"}
    rules = on_one_host(moves).rules("netlify")
    assert rules.left_out == {"inexpressible": 5}
    assert netlify_lines(rules) == [
        "/p id=3 /x 301!",
        "/Help:Me%20now.htm /%3Asplat 301",
        "/docs/index.html /y 301",
        "/docs/ /y 301",
    ]
