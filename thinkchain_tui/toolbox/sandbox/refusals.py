"""Tells, from the words of a failure, that the sandbox may have caused it, and which key would allow it."""

import re
from collections.abc import Iterable, Iterator

from thinkchain_tui.toolbox.access import Access

NETWORK = re.compile(
    r"network is unreachable|\b(ENETUNREACH|EAI_AGAIN|ENOTFOUND)\b|name resolution|name or service not known"
    r"|getaddrinfo|nodename nor servname|fetch failed|connect(ion)? ?(error|failed|refused)|max retries exceeded"
    r"|(could not|cannot|failed to) connect|connection attempts failed|could not be reached|could not translate host"
    r"|\bEOFError",  # all that multiprocessing says when its manager cannot open a socket
    re.IGNORECASE,
)
DENIED = re.compile(
    r"permission ?(denied|error)|\b(EACCES|EPERM)\b|not permitted|read-?only (database|file)"
    r"|unable to open database|invalid cross-device link|nobody can be asked",
    re.IGNORECASE,
)
SOCKET = re.compile(r"socket|connect", re.IGNORECASE)
NOT_AT_HOME = re.compile(
    r"(locate|find|load) credentials|credentials (were )?not found|(?<=\d/)home/[^\s'\"]+", re.IGNORECASE
)
NO_FILE = re.compile(r"FileNotFoundError|no such (file|table)|\bENOENT\b", re.IGNORECASE)
DISK_FULL = re.compile(r"no space left on device|\bENOSPC\b|disk is full|disk quota exceeded", re.IGNORECASE)


def hints(texts: Iterable[str], access: Access, *, began_empty: bool = False) -> Iterator[str]:
    """`texts` are what the run's calls and graders said. `began_empty` is about its working folder."""
    said = "\n".join(texts)
    found = NETWORK.search(said) or (SOCKET.search(said) and DENIED.search(said))
    if found and not access.network:
        yield _hint(found, "a run has no network, not even to this machine", "`network = true` allows it")
    if found := DENIED.search(said):
        keys = '`writable = ["PATH"]` or `readable = ["PATH"]` allows it'
        yield _hint(found, "a run cannot write outside its own folders, or read keys", keys)
    if found := NOT_AT_HOME.search(said):
        yield _hint(found, "a run has an empty home folder", '`readable = ["~/PATH"]` puts a file of yours there')
    if began_empty and (found := NO_FILE.search(said)):
        yield _hint(found, "a run works in an empty folder", '`workspace = ".."` in evals/ fills it with the project')
    if found := DISK_FULL.search(said):
        yield _hint(found, "each run has a copy of the project in TMPDIR", "Lower --jobs, or give TMPDIR more room")


def _hint(found: re.Match[str], rule: str, key: str) -> str:
    return f'The sandbox may be the cause of "{found[0]}": {rule}. {key}.'
