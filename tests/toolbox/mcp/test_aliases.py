"""Properties of the names under which the model sees servers' tools."""

import random
import re

import pytest

from thinkchain_tui.toolbox.mcp.client.definitions import alias

PIECES = ["a", "b", "A", "_", "_", ".", " ", "-", "/", "é", "界", "s" * 23, "x" * 70]


def names(chance, count):
    return sorted({"".join(chance.choices(PIECES, k=chance.randint(1, 3))) for _ in range(count)})


def aliases(servers, tools):
    return {(server, tool): alias(server, tool, servers) for server in servers for tool in tools}


@pytest.mark.parametrize("seed", range(3))
def test_aliases_are_legal_unique_and_the_same_in_any_order_and_among_any_other_tools(seed):
    chance = random.Random(seed)
    for _ in range(20):
        servers, tools = names(chance, 8), names(chance, 12)

        found = aliases(servers, tools)

        assert [name for name in found.values() if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name)] == []
        assert len(set(found.values())) == len(found), (servers, tools)
        assert aliases(chance.sample(servers, len(servers)), chance.sample(tools, len(tools))) == found
        changed = aliases(servers, tools[::2] + names(chance, 4))
        assert all(changed[server, tool] == found[server, tool] for server in servers for tool in tools[::2])
        assert aliases([*servers, "unrelated"], tools).items() >= found.items()
