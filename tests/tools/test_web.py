import gzip
import itertools
import json
import re
import socket
from types import SimpleNamespace

import pytest
from ddgs.exceptions import DDGSException, TimeoutException

from tools import _web

SCRAPE = "webscrapertool"
PROSE = "The harbour freezes in January, and the ferries wait for the thaw before they cross again. " * 4
NOW = {
    "temp_C": "17",
    "temp_F": "62",
    "FeelsLikeC": "0",
    "humidity": "70",
    "weatherDesc": [{"value": "Partly cloudy "}],
    "windspeedKmph": "16",
    "windspeedMiles": "10",
    "winddir16Point": "W",
}
REPORT = {
    "current_condition": [NOW],
    "nearest_area": [{"areaName": [{"value": "Paris"}], "region": [{"value": "Texas"}]}],
    "weather": [{"date": "2026-06-01", "mintempC": "10", "maxtempC": "20", "hourly": [NOW]}],
}


def article(body, head=""):
    return (
        f"<html><head>{head}<title>Ferries</title></head><body><nav><a href='/'>MENU</a></nav>"
        f"<article>{body}</article><footer>FOOTER</footer></body></html>"
    )


def test_a_page_comes_back_as_its_main_content_in_markdown(bench, site):
    body = f"<h1>Winter</h1><p>{PROSE}</p><p>See the <a href='times'>timetable</a> for more.</p><script>CODE</script>"
    result = bench.call(SCRAPE, url=site.serve("/ferry/", article(body), Content_Type="text/html"))
    assert "# Winter" in result and f"[timetable]({site.url}/ferry/times)" in result
    assert not re.search("MENU|FOOTER|CODE", result)
    assert bench.view[0]["title"] == "Ferries"


def test_a_short_page_keeps_its_markup_and_a_list_of_links_keeps_its_text(bench, site):
    assert bench.call(SCRAPE, url=site.serve("/", article("<h1>Shut</h1><p>Till May.</p>"))).endswith(
        "# Shut\n\nTill May."
    )
    links = "".join(f"<li><a href='/{number}'>Post {number}</a></li>" for number in range(4))
    assert "Post 3" in bench.call(
        SCRAPE, url=site.serve("/", f"<html><body><h1>All</h1><ul>{links}</ul></body></html>")
    )


@pytest.mark.parametrize(
    "html",
    [
        article("<p>Only once.</p>"),
        article("<h1>Head</h1><p>Only once.</p><ul><li>An item</li></ul>"),
        article(f"<div><div><p>Only once.</p><p>{PROSE}</p></div></div>"),
        "<p>Only once.</p>",
        "Only once.",
    ],
    ids=["short", "list", "nested", "fragment", "bare"],
)
def test_content_is_never_repeated(bench, site, html):
    assert bench.call(SCRAPE, url=site.serve("/", html)).count("Only once.") == 1


@pytest.mark.parametrize(
    ("words", "encoding", "header", "head"),
    [
        ("café ☕", "utf-8", "", ""),
        ("café €", "cp1252", "; charset=ISO-8859-1", ""),
        ("Привет", "koi8-r", "; charset=koi8-r", "<meta charset='utf-8'>"),
        ("こんにちは", "shift_jis", "; charset=nonsense", "<meta charset='shift_jis'>"),
        ("café", "utf-16", "; charset=utf-8", ""),
    ],
)
def test_the_charset_is_honoured(bench, site, words, encoding, header, head):
    body = article(f"<p>{words} {PROSE}</p>", head).encode(encoding)
    assert words in bench.call(SCRAPE, url=site.serve("/", body, Content_Type="text/html" + header))


def test_each_redirect_is_announced_before_it_is_followed(bench, site):
    end = site.serve("/end", "arrived", Content_Type="text/plain")
    start = site.serve("/start", itertools.repeat(b"x" * 4096), 302, Location="end", Set_Cookie="seen=1")
    assert bench.call(SCRAPE, url=start) == f"URL: {end}\n\narrived"
    assert bench.asked("before_fetch") == [start, end]
    assert site.visits[1][1]["Cookie"] == "seen=1"
    bench.refuse("before_fetch", "/end")
    assert "refused" in bench.error(SCRAPE, url=start)
    assert [path for path, _ in site.visits] == ["/start", "/end", "/start"]


def test_only_http_is_fetched_even_by_redirect(bench, site):
    bench.write({"note": "local"})
    local = (bench.folder / "note").as_uri()
    for url in (local, "", site.serve("/", status=302, Location=local)):
        assert "Only http" in bench.error(SCRAPE, url=url)


def test_failures_name_their_cause(bench, site):
    assert "HTTP 404" in bench.error(SCRAPE, url=site.url + "/gone")
    assert "10 redirects" in bench.error(SCRAPE, url=site.serve("/loop", status=301, Location="/loop"))
    assert "not text" in bench.error(SCRAPE, url=site.serve("/pdf", "%PDF-1.7", Content_Type="application/pdf"))
    assert "JavaScript" in bench.error(SCRAPE, url=site.serve("/app", "<html><body><script>x()</script></body></html>"))
    assert "Could not fetch" in bench.error(SCRAPE, url=site.serve("/short", "abc", Content_Length="99"))
    assert "Could not fetch" in bench.error(SCRAPE, url="http://")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "refused" in bench.error(SCRAPE, url=f"http://127.0.0.1:{deaf.getsockname()[1]}")


@pytest.mark.parametrize(("limit", "pause"), [("READ_SECONDS", 60), ("TOTAL_SECONDS", 0.01)])
def test_a_silent_or_trickling_server_is_given_up_on(bench, site, monkeypatch, limit, pause):
    def trickle():
        while not site.closing.wait(pause):
            yield b"x"

    monkeypatch.setattr(_web, limit, 0.1)
    assert "took too long" in bench.error(SCRAPE, url=site.serve("/", trickle()))


def test_an_endless_or_highly_compressed_body_is_cut(bench, site):
    endless = site.serve("/endless", itertools.repeat(b"word " * 10_000), Content_Type="text/plain")
    packed = site.serve("/gz", gzip.compress(b"word " * 2_000_000), Content_Type="text/plain", Content_Encoding="gzip")
    for url in (endless, packed):
        result = bench.call(SCRAPE, url=url)
        assert "Page 1 of 250" in result and "first 5 MB" in result


def test_pages_join_up_to_the_whole(bench, site):
    content = "".join(f"row {number}\n" for number in range(3000))
    url = site.serve("/", content, Content_Type="text/plain")
    first, second = (bench.call(SCRAPE, url=url, page=page).removeprefix(f"URL: {url}\n\n") for page in (1, 2))
    assert first.removesuffix("\n\n[Page 1 of 2. Continue with page=2.]") + second == content
    assert "only 2 pages" in bench.error(SCRAPE, url=url, page=3)


@pytest.fixture
def wttr(site, monkeypatch):
    monkeypatch.setenv("WTTR_URL", site.url + "/")
    return site


@pytest.mark.parametrize(
    ("units", "facts"),
    [
        ("fahrenheit", ["62°F, Partly cloudy", "32°F", "70%", "10 mph W", "50°F to 68°F, Partly cloudy"]),
        ("celsius", ["17°C, Partly cloudy", "0°C", "70%", "16 km/h W", "10°C to 20°C, Partly cloudy"]),
        ("kelvin", ["290 K, Partly cloudy", "273 K", "70%", "16 km/h W", "283 K to 293 K, Partly cloudy"]),
    ],
)
def test_the_weather_names_the_place_that_was_matched(bench, wttr, units, facts):
    wttr.serve("*", json.dumps(REPORT))
    assert bench.call("weathertool", location="Paris", units=units).startswith("Weather for Paris, Texas\nNow: ")
    assert [fact for _, fact in bench.view[0]["fields"]] == facts


def test_a_wrapped_and_sparse_report_still_reads(bench, wttr):
    wttr.serve("*", json.dumps({"data": {"current_condition": [{"temp_F": "50"}], "weather": None}}))
    result = bench.call("weathertool", location="São Paulo/?#", units="celsius")
    assert "did not say which place" in result and result.endswith("Now: 10°C")
    assert wttr.visits[0][0] == "/S%C3%A3o%20Paulo%2F%3F%23?format=j1"


@pytest.mark.parametrize(
    ("status", "body", "reason"),
    [
        (404, json.dumps(REPORT), "does not know 'Nowhere'"),
        (500, "location not found: nowhere", "does not know 'Nowhere'"),
        (200, "Unknown location; please try ~1,2", "no report (HTTP 200): Unknown location"),
        (200, "[]", "no report"),
        (503, "Busy", "HTTP 503"),
    ],
    ids=["another town", "not found", "outage", "wrong shape", "busy"],
)
def test_no_weather_is_an_error(bench, wttr, status, body, reason):
    wttr.serve("*", body, status)
    assert reason in bench.error("weathertool", location="Nowhere")


@pytest.mark.parametrize("location", ["", "  ", ".."])
def test_the_user_is_never_located_by_address(bench, wttr, location):
    assert "Give a location" in bench.error("weathertool", location=location)
    assert not wttr.visits


@pytest.fixture
def duckduckgo(monkeypatch):
    """Stands in for the one public method of ddgs that the tool calls."""

    def text(query, max_results, backend):
        search.sent.append((backend, query))
        if search.error:
            raise search.error
        return [{"title": f"Title {n}", "href": f"https://{n}.example/", "body": f"Text {n}"} for n in "abc"][
            :max_results
        ]

    search = SimpleNamespace(sent=[], error=None)
    monkeypatch.setattr("ddgs.DDGS", lambda timeout: SimpleNamespace(text=text))
    return search


def test_a_search_goes_only_to_the_engine_that_was_announced(bench, duckduckgo):
    result = bench.call("duckduckgotool", query="ferries", num_results=2)
    assert result == "1. Title a\nhttps://a.example/\nText a\n\n2. Title b\nhttps://b.example/\nText b"
    assert duckduckgo.sent == [("duckduckgo", "ferries")]
    assert bench.asked("before_fetch") == ["https://html.duckduckgo.com/html/"]
    assert bench.view[0]["rows"][0] == ["Title a", "https://a.example/"]


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (DDGSException("No results found."), "throttling"),
        (TimeoutException(), "took too long"),
        (DDGSException("no route"), "The search failed: no route"),
    ],
)
def test_a_failed_search_names_its_cause(bench, duckduckgo, error, reason):
    duckduckgo.error = error
    assert reason in bench.error("duckduckgotool", query="ferries")


def test_a_refused_search_sends_nothing(bench, duckduckgo):
    bench.refuse("before_fetch")
    assert "refused" in bench.error("duckduckgotool", query="ferries")
    assert not duckduckgo.sent
