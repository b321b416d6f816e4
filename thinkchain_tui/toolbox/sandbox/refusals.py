"""Tells, from the words of a failure, that the sandbox may have caused it, and which key would allow it."""

import re
from collections.abc import Iterable, Iterator

from thinkchain_tui.toolbox.access import Access

NETWORK = re.compile(
    r"network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|name resolution|name or service not known|getaddrinfo"
    r"|nodename nor servname|fetch failed|connect(ion)? ?(error|failed|refused)|(could not|cannot|failed to) connect"
    r"|connection attempts failed|max retries exceeded|could not be reached|could not translate host",
    re.IGNORECASE,
)
DENIED = re.compile(
    r"permission ?(denied|error)|EACCES|EPERM|not permitted|read-?only (database|file)|unable to open database"
    r"|invalid cross-device link|nobody can be asked",
    re.IGNORECASE,
)
SOCKET = re.compile(r"socket|connect", re.IGNORECASE)
NO_LOGIN = re.compile(r"(locate|find|load) credentials|credentials (were )?not found|/home/\.\w", re.IGNORECASE)


def hints(texts: Iterable[str], access: Access) -> Iterator[str]:
    """`texts` are what the run's calls and graders said."""
    said = "\n".join(texts)
    found = NETWORK.search(said) or (SOCKET.search(said) and DENIED.search(said))
    if found and not access.network:
        yield _hint(found, "a run has no network, not even to this machine", "`network = true` allows it")
    if found := DENIED.search(said):
        keys = '`writable = ["PATH"]` or `readable = ["PATH"]` allows it'
        yield _hint(found, "a run cannot write outside its own folders, or read keys", keys)
    elif found := NO_LOGIN.search(said):
        yield _hint(found, "a run has an empty home folder", '`readable = ["~/PATH"]` puts a file of yours there')


def _hint(found: re.Match[str], rule: str, key: str) -> str:
    return f'The sandbox may be the cause of "{found[0]}": {rule}. {key}.'
