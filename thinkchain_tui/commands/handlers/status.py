"""/status and /permissions: what is in force."""

from collections import Counter

from thinkchain_tui import __version__, toolkit
from thinkchain_tui.claude.thinking import summary
from thinkchain_tui.commands.arguments import first_word, misuse
from thinkchain_tui.commands.front_end import FrontEnd
from thinkchain_tui.commands.setting_texts import project_file
from thinkchain_tui.config.environment import KEY
from thinkchain_tui.core.display.blocks import heading, hint, warning_blocks
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.figures import dollars, plural, tokens
from thinkchain_tui.errors import UserError
from thinkchain_tui.workbench.logs import log_path
from thinkchain_tui.workbench.workbench import Workbench

MEANINGS = {
    "folder": "its settings, tools, servers, themes and .env are trusted",
    "tool": "runs without asking",
    "host": "is fetched from without asking",
}


async def status(front: FrontEnd, argument: str) -> list[Json]:
    bench = front.bench
    (options, note), conversation, paths = bench.options(), bench.conversation, bench.paths
    facts = {
        "model": options.model,
        "thinking": summary(options) + (", after think-first" if bench.settings.think_first else ""),
        "endpoint": endpoint(bench),
        "key": _key_source(bench),
        "folder": f"{paths.project} ({_trust(bench)})",
        "tools": tool_counts(bench),
        "conversation": conversation.journal.id,
        "so far": f"{plural(len(conversation.transcript.turns), 'turn')}, {dollars(conversation.tree.spent.cost)}",
        "context": context_use(bench),
        "journal": paths.short(conversation.journal.path)
        if conversation.tree.entries
        else "begins with the first prompt",
        "settings": paths.short(paths.settings),
        "project file": project_file(bench) or "none",
        "log": paths.short(log_path(paths)),
    }
    return [heading(f"thinkchain-tui {__version__}"), toolkit.fields(facts), *warning_blocks(note)]


async def permissions(front: FrontEnd, argument: str) -> list[Json]:
    bench = front.bench
    standing = {(kind, name): "folder" if kind == "folder" else name for kind, name in bench.shared.consents.standing()}
    flags = warning_blocks(
        "--trust is in force for this run." if bench.launch.trust else "",
        "--yes is in force for this run, so nothing asks for approval." if bench.launch.approve_all else "",
    )
    if not argument:
        if not standing:
            return [toolkit.text("There are no standing permissions in this folder."), *flags]
        rows = [(word, MEANINGS[kind]) for (kind, _), word in standing.items()]
        table = toolkit.table(("Name", "Permission"), rows)
        return [heading("Standing permissions"), table, *flags, hint("/permissions revoke NAME takes one back.")]
    verb, wanted = first_word(argument)
    if verb.lower() != "revoke" or not wanted:
        raise misuse("permissions")
    if wanted not in standing.values():
        raise UserError(f"There is no standing permission for {wanted}. /permissions lists them.")
    for (kind, name), word in standing.items():
        if word == wanted:
            await bench.shared.revoke(kind, name)
    return [toolkit.text(f"Revoked: {wanted}"), *flags]


def endpoint(bench: Workbench) -> str:
    return bench.launch.notes.endpoint or bench.shared.service.connection.title


def tool_counts(bench: Workbench) -> str:
    tools = bench.toolset
    sources = Counter(tool.source for tool in tools.switched_on)
    by_source = ", ".join(f"{count} {source}" for source, count in sources.items())
    others = {
        "off": len(tools.by_name) - sources.total(),
        "stale": sum(tool.stale is not None for tool in tools.by_name.values()),
        "failed to load": len(tools.faults),
    }
    on = f"{sources.total()} on ({by_source})" if sources else "0 on"
    return ", ".join([on, *(f"{count} {state}" for state, count in others.items() if count)])


def context_use(bench: Workbench) -> str:
    used, share = tokens(bench.conversation.transcript.context_tokens), bench.context_share()
    return f"{used} tokens, " + ("of an unknown limit" if share is None else f"{share:.0%} of the limit")


def _key_source(bench: Workbench) -> str:
    connection = bench.shared.service.connection
    if name := connection.key_variable:
        source = bench.shared.environment.source_of(name)
        return f"from {source}" if name == KEY else f"from {name} in {source}"
    if connection.skips_login or connection.platform.login:
        return "none: a gateway signs the requests" if connection.skips_login else "none: the cloud's own login is used"
    return "none, unless the SDK has a profile; /login takes one"


def _trust(bench: Workbench) -> str:
    if claims := bench.shared.untrusted():
        return f"{plural(len(claims), 'item')} not trusted; see /trust"
    return "trusted" if bench.shared.consents.trusted else "nothing in it needs trust"
