"""An HTTP GET that asks before each host, and ends in bounded time and memory."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.message import Message
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin, urlsplit

from tools.base import Context, ToolError

if TYPE_CHECKING:
    import requests

HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; thinkchain-tui)", "Accept": "*/*", "Accept-Encoding": "gzip"}
READ_SECONDS = 15.0
TOTAL_SECONDS = 30.0
MAX_BYTES = 5_000_000
MAX_REDIRECTS = 10


@dataclass(frozen=True)
class Download:
    url: str
    """Where the redirects ended."""
    status: int
    media_type: str
    charset: str | None
    body: bytes
    cut: bool
    """The body went on past MAX_BYTES."""


def fetch(url: str, context: Context) -> Download:
    import requests
    import urllib3

    seconds_left = TOTAL_SECONDS
    try:
        with requests.Session() as session:
            for _ in range(MAX_REDIRECTS + 1):
                if urlsplit(url).scheme not in ("http", "https"):
                    raise ToolError(f"Only http:// and https:// addresses can be fetched, not {url!r}.")
                request = requests.Request("GET", url, HEADERS, cookies=session.cookies).prepare()
                url = str(request.url)  # the user is asked about the address as it will be sent
                context.before_fetch(url)
                deadline = time.monotonic() + seconds_left  # the user's time does not count
                with _send(session, request, min(READ_SECONDS, seconds_left)) as response:
                    target = session.get_redirect_target(response)
                    if not target:
                        return _download(url, response, deadline)
                    session.cookies.update(response.cookies)
                url, seconds_left = urljoin(url, target), _seconds_until(deadline)
    except (TimeoutError, requests.Timeout, urllib3.exceptions.TimeoutError):
        raise ToolError(f"{url} took too long to answer.") from None
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        raise ToolError(f"Could not fetch {url}: {_root_cause(error)}") from None
    raise ToolError(f"Gave up after {MAX_REDIRECTS} redirects, at {url}.")


def _send(session: "requests.Session", request: "requests.PreparedRequest", seconds: float) -> "requests.Response":
    """One exchange. `Session.send` would read the whole body of a redirect, however long."""
    url = str(request.url)
    settings: Mapping[str, Any] = session.merge_environment_settings(url, {}, True, None, None)
    return session.get_adapter(url).send(request, timeout=seconds, **settings)


def _download(url: str, response: "requests.Response", deadline: float) -> Download:
    body = bytearray()
    while len(body) <= MAX_BYTES and (chunk := response.raw.read1(65536, decode_content=True)):
        body += chunk
        _seconds_until(deadline)
    header = Message()
    header["Content-Type"] = response.headers.get("Content-Type", "text/html")
    media_type, charset = header.get_content_type(), header.get_content_charset()
    return Download(url, response.status_code, media_type, charset, bytes(body[:MAX_BYTES]), len(body) > MAX_BYTES)


def _seconds_until(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def _root_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error
