"""/cost: tokens and dollars by step, turn and conversation."""

from collections.abc import Iterable, Sequence

from thinkchain_tui import toolkit
from thinkchain_tui.commands.front_end import FrontEnd
from thinkchain_tui.commands.handlers.status import context_use
from thinkchain_tui.core.display.blocks import heading, hint
from thinkchain_tui.core.journal.codec import TYPE_NAMES
from thinkchain_tui.core.journal.records import Aside, Entry, Json, Prompt, Record, Reply, Usage, usage_of
from thinkchain_tui.core.loop.stops import CANCELLED
from thinkchain_tui.core.request.blocks import THINKING
from thinkchain_tui.core.text.figures import dollars, tokens

COLUMNS = ("Turn", "Step", "Input", "Cache read", "Cache write", "Hits", "Output", "Thinking", "Cost")
UNKNOWN = "unknown"
LEGEND = "Input leaves out cached tokens, and output includes thinking. Costs are estimates from list prices."


async def cost(front: FrontEnd, argument: str) -> list[Json]:
    bench = front.bench
    tree = bench.conversation.tree
    everything, on_branch = _paid(tree.entries.values()), _paid(tree.branch)
    if not everything:
        return [toolkit.text("Nothing has been spent in this conversation yet.")]
    rows = [row for number, records in enumerate(_by_turn(tree.branch), 1) for row in _turn_rows(number, records)]
    if len(everything) > len(on_branch):
        rows.append(["this branch", "", *_figures(on_branch)])
    rows.append(["total", "", *_figures(everything)])
    cap = bench.settings.spending_cap
    limits = {"context": context_use(bench), "spending cap": dollars(cap) if cap else "none"}
    return [heading("Cost"), toolkit.table(COLUMNS, rows), toolkit.fields(limits), hint(LEGEND)]


def _paid(entries: Iterable[Entry]) -> list[Record]:
    return [entry.record for entry in entries if usage_of(entry.record)]


def _by_turn(branch: Iterable[Entry]) -> list[list[Record]]:
    turns: list[list[Record]] = []
    for entry in branch:
        if isinstance(entry.record, Prompt):
            turns.append([])
        elif turns and usage_of(entry.record):
            turns[-1].append(entry.record)
    return turns


def _turn_rows(turn: int, records: Sequence[Record]) -> list[list[str]]:
    rows, step = [], 0
    for record in records:
        step += isinstance(record, Reply)
        kind = "side call" if isinstance(record, Aside) else TYPE_NAMES[type(record)]
        rows.append([str(turn), str(step) if isinstance(record, Reply) else kind, *_figures([record])])
    return [*rows, [str(turn), "all", *_figures(records)]] if len(rows) > 1 else rows


def _figures(records: Sequence[Record]) -> list[str]:
    usages = [usage for record in records if (usage := usage_of(record))]
    total = sum(usages, Usage())
    uncounted = any(not (usage.prompt or usage.output) for usage in usages)
    replies = [reply for record in records if (reply := _reply_in(record))]
    unfinished = uncounted or any(reply.stop_reason == CANCELLED for reply in replies)  # output is counted at the end
    return [
        *(_count(count, uncounted) for count in (total.input, total.cache_read, total.cache_write)),
        f"{total.cache_read / total.prompt:.0%}" if total.prompt else UNKNOWN,
        _count(total.output, unfinished),
        _count(total.thinking, uncounted or any(map(_thought_uncounted, replies))),
        _cost(usages, unfinished),
    ]


def _count(count: int, is_partial: bool) -> str:
    if is_partial:
        return f"≥{tokens(count)}" if count else UNKNOWN
    return tokens(count)


def _cost(usages: Sequence[Usage], uncounted: bool) -> str:
    known = sum(usage.cost or 0.0 for usage in usages)
    if uncounted or any(usage.cost is None for usage in usages):
        return f"{dollars(known)} + {UNKNOWN}" if known else UNKNOWN
    return dollars(known)


def _reply_in(record: Record) -> Reply | None:
    inner = record.record if isinstance(record, Aside) else record
    return inner if isinstance(inner, Reply) else None


def _thought_uncounted(reply: Reply) -> bool:
    """Not every endpoint says how much of its output was thinking."""
    return not reply.usage.thinking and any(block.get("type") in THINKING for block in reply.content)
