import gzip
import itertools

import pytest

from tests.sources.samples import Read, page
from websim.core.errors import UsageError
from websim.indexer.sources.inputs import Crawl, Html
from websim.indexer.sources.links import links_of

TEXT = {"Content-Type": "text/plain"}


def linking(*targets, head=""):
    return page("".join(f'<a href="{target}">link</a>' for target in targets), head)


def crawl(site, options=None, **settings):
    read = Read(site.url, crawl=Crawl(**settings), **{"delay": 0} | (options or {}))
    read.paths = [url.removeprefix(site.url) for url in read.urls]
    return read


@pytest.fixture
def chain(serve):
    routes = {"/": linking("a#x", "a", "b", "logo.png", "mailto:me@a.test", "http://other.test/")}
    routes |= {"/a": linking("/", "c"), "/b": (301, {"Location": "a"}, b"")}
    return serve(routes | {"/c": linking("d"), "/d": linking()})


@pytest.mark.parametrize(
    ("settings", "paths"),
    [
        ({"depth": 0}, ["/"]),
        ({"depth": 2}, ["/", "/a", "/c"]),
        ({"depth": 9}, ["/", "/a", "/c", "/d"]),
        ({"depth": 9, "max_pages": 2}, ["/", "/a"]),
    ],
)
def test_a_crawl_keeps_to_its_depth_limit_and_site(chain, settings, paths):
    read = crawl(chain, **settings)
    assert (read.paths, read.problems) == (paths, [])
    assert chain.requests.count("/robots.txt") == 1


def test_a_crawl_may_leave_the_site_if_told_to(chain):
    [problem] = crawl(chain, same_site=False).problems
    assert (problem.url, problem.reason) == ("http://other.test/", "dns")


def test_a_crawl_passes_through_pages_that_are_not_included(chain):
    assert crawl(chain, {"include": ("*/c",)}).paths == ["/c"]
    assert crawl(chain, {"exclude": ("*/c",)}, depth=9).paths == ["/", "/a"]


def test_a_resumed_crawl_goes_on_from_stored_links(chain):
    stored = {f"{chain.url}/": [f"{chain.url}/a"], f"{chain.url}/a": [f"{chain.url}/c"]}
    assert crawl(chain, {"already_indexed": stored.get}).paths == ["/c"]
    assert chain.requests == ["/robots.txt", "/c"]


def test_robots_txt_is_obeyed_also_through_redirects(chain):
    rules = b"User-agent: *\nDisallow: /\n\nUser-agent: websim\nDisallow: /a\n"
    chain.routes["/robots.txt"] = (200, TEXT, rules)
    read = crawl(chain)
    assert (read.paths, read.reasons) == (["/"], ["robots", "robots"])
    assert "/a" not in chain.requests
    assert crawl(chain, robots=False).paths == ["/", "/a", "/c"]


def test_a_failing_robots_txt_forbids_the_crawl(chain):
    chain.routes["/robots.txt"] = (500, TEXT, b"")
    assert (crawl(chain).reasons, chain.requests) == (["robots_unavailable"], ["/robots.txt"])


def test_a_page_may_ask_that_its_links_are_not_followed(chain):
    chain.routes["/"] = linking("a", head='<meta name="robots" content="index, nofollow">')
    assert crawl(chain).paths == ["/"]


BROWSER = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/120.0 Safari/537.36"


@pytest.mark.parametrize(
    ("user_agent", "group", "applies"),
    [
        (None, "WebSim/2.1", True),
        (None, "web", False),
        (None, "websim-images", False),
        (BROWSER, "Safari", False),
        (BROWSER, "Mozilla", False),
        (BROWSER, "websim", True),
        ("LibraryBot/1.0 (+https://library.test/crawler)", "librarybot", True),
        ("LibraryBot/1.0 (+https://library.test/crawler)", "crawler", False),
        ("Mozilla/5.0 (compatible; LibraryBot/1.0)", "LibraryBot", True),
        ("Mozilla/5.0 (compatible; LibraryBot/1.0)", "compatible", False),
    ],
)
def test_robots_txt_groups_go_by_the_product_token(chain, user_agent, group, applies):
    rules = f"User-agent: {group}\rDisallow: /c\r\rUser-agent: *\rDisallow: /d\r"
    chain.routes["/robots.txt"] = (200, TEXT, rules.encode())
    chain.routes["/"] = linking("c", "d")
    paths = crawl(chain, {"user_agent": user_agent}, depth=1).paths
    assert paths == ["/", "/d" if applies else "/c"]


@pytest.mark.parametrize(
    ("values", "is_followed"),
    [
        (["NoIndex, NOFOLLOW"], False),
        (["None"], False),
        (["WebSim: nofollow"], False),
        (["otherbot: noindex", "nofollow"], False),
        (["otherbot: noindex, websim: none"], False),
        (["unavailable_after: 25 Jun 2030 15:00:00 PST, nofollow"], False),
        (["otherbot: noindex, nofollow"], True),
        (["max-image-preview: none"], True),
    ],
)
def test_x_robots_tag_counts_unless_it_is_for_another_robot(chain, values, is_followed):
    headers = dict(zip(["X-Robots-Tag", "x-robots-tag"], values, strict=False))
    chain.routes["/"] = (200, headers, linking("d"))
    assert crawl(chain).paths == (["/", "/d"] if is_followed else ["/"])


@pytest.mark.parametrize(
    "feed",
    [
        """<rss><channel><link>SITE/no</link><item><link><![CDATA[SITE/x?a=1&b=2]]></link>
        <description><![CDATA[<p><link>SITE/no</link>]]></description></item>
        <item><guid>SITE/y</guid></item><item><guid isPermaLink="false">SITE/no</guid></item>""",
        """<?xml version="1.0"?><feed><link href="/no"/><entry><link rel="edit" href="/no"/>
        <link href="SITE/x?a=1&amp;b=2"/></entry><entry><link rel='alternate' href='y'/></entry>""",
    ],
    ids=["rss", "atom"],
)
def test_a_feed_works_as_a_sitemap(serve, feed):
    site = serve({path: linking() for path in ("/", "/x?a=1&b=2", "/y", "/no")})
    site.routes["/robots.txt"] = (200, TEXT, b"Sitemap: /feed")
    site.routes["/feed"] = (200, TEXT, feed.replace("SITE", site.url).encode())
    assert crawl(site, sitemaps=True).paths == ["/", "/x?a=1&b=2", "/y"]


def test_sitemaps_lead_to_pages_that_nothing_links(serve):
    site = serve({"/": linking(), "/x?a=1&b=2": linking()})
    index = f"<sitemapindex><sitemap><loc>{site.url}/m.xml.gz</loc></sitemap></sitemapindex>"
    urls = f"<urlset><loc>\n{site.url}/x?a=1&amp;b=2</loc><loc>http://other.test/</loc></urlset>"
    site.routes["/robots.txt"] = (200, TEXT, f"Sitemap: {site.url}/maps.xml".encode())
    site.routes["/maps.xml"] = (200, TEXT, index.encode())
    site.routes["/m.xml.gz"] = (200, TEXT, gzip.compress(urls.encode()))
    read = crawl(site, sitemaps=True)
    assert (read.paths, read.problems) == (["/", "/x?a=1&b=2"], [])


@pytest.mark.parametrize(
    ("delay", "rules"), [(0.15, b""), (0, b"User-agent: *\nCrawl-delay: 0.15")]
)
def test_a_host_rests_between_pages(serve, delay, rules):
    site = serve({"/": linking("a", "b"), "/robots.txt": (200, TEXT, rules)})
    crawl(site, {"delay": delay})
    assert site.requests == ["/robots.txt", "/", "/a", "/b"]
    assert min(b - a for a, b in itertools.pairwise(site.times[1:])) >= 0.15


def test_retry_after_is_waited_for(serve):
    answers = iter([(429, {"Retry-After": "1"}, b""), page("at last")])
    site = serve({"/": lambda _: next(answers)})
    assert Read(site.url).bodies == [page("at last")]
    assert site.times[1] - site.times[0] >= 1


def test_a_host_that_asks_for_hours_is_left_alone(chain):
    chain.routes["/a"] = (503, {"Retry-After": "7200"}, b"")
    assert crawl(chain).reasons == ["rate_limited"] * 2
    assert chain.requests == ["/robots.txt", "/", "/a"]


def test_a_crawl_needs_a_live_url():
    with pytest.raises(UsageError, match="need a live URL"):
        Read(Html("<p>x"), crawl=Crawl())


def test_links_are_read_as_a_browser_would():
    text = """<BASE href="/d/"><!-- <a href=no> --><script>"<a href=no>"</script>
    <a title="a > b" HREF='x?a=1&amp;b=2&copy=3'><frame src=f><a href="javascript:go()">
    <meta http-equiv=refresh content="0; URL=next"><link href=s.css rel="Stylesheet">"""
    links = links_of(text, "http://a.test/p")
    assert links.pages == [f"http://a.test/d/{name}" for name in ("x?a=1&b=2&copy=3", "f", "next")]
    assert links.stylesheets == ["http://a.test/d/s.css"]


def test_live_redirects_and_gone_urls_are_kept_with_their_time(serve):
    site = serve({"/old": (301, {"Location": "/new"}, b""), "/new": page("new")})
    read = Read(f"{site.url}/old", f"{site.url}/gone", history=True)
    told = {(p.url, p.reason, p.status, p.target) for p in read.problems if p.captured_at}
    assert told == {
        (f"{site.url}/old", "redirected", 301, f"{site.url}/new"),
        (f"{site.url}/gone", "http_error", 404, None),
    }
    assert [(p.reason, p.captured_at) for p in read.problems if not p.history_only] == [
        ("http_error", None)
    ]


@pytest.mark.parametrize(
    ("rules", "fetched"),
    [
        ("Disallow: /d\nAllow: /d/index.html", ["/d/index.html", "/d/index.html?a"]),
        ("Allow: /d/index.html # home\nDisallow: /d\nDisallow: /d/index.html?", ["/d/index.html"]),
        ("Crawl-delay: 0\n\nUser-agent: other\nDisallow: /d/i", ["/d/"]),
    ],
)
def test_robots_txt_is_read_as_the_rfc_says(serve, rules, fetched):
    paths = ("/d/", "/d/index.html", "/d/index.html?a")
    site = serve({"/": linking(*paths)} | dict.fromkeys(paths, linking()))
    site.routes["/robots.txt"] = (200, TEXT, f"User-agent: *\n{rules}".encode())
    assert crawl(site).paths == ["/", *fetched]


def test_a_sitemap_may_give_its_namespace_a_prefix(serve):
    site = serve({path: linking() for path in ("/", "/x", "/no")})
    entry = f"<s:loc>{site.url}/x</s:loc><image:loc>{site.url}/no</image:loc>"
    urls = f"<?xml version='1.0'?><s:urlset><s:url>{entry}</s:url></s:urlset>"
    site.routes["/sitemap.xml"] = (200, TEXT, urls.encode())
    assert crawl(site, sitemaps=True).paths == ["/", "/x"]
