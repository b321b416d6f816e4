"""/draft: a first suite, written by a model."""

import asyncio
from functools import partial

from thinkchain_tui.commands.arguments import without_max_cost
from thinkchain_tui.commands.front_end import FrontEnd
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.filenames import free_name
from thinkchain_tui.lab.evals.drafting import Draft
from thinkchain_tui.lab.evals.folder import FOLDER


async def draft(front: FrontEnd, argument: str) -> list[Json]:
    argument, max_cost = without_max_cost(argument)
    bench, (rest, _, last) = front.bench, argument.strip().rpartition(" ")
    file, count = (rest.removesuffix("--tasks"), int(last[:9])) if last.isdecimal() else (argument, None)
    if not (file := file.strip()):
        file = free_name(f"{FOLDER}/draft", lambda stem: (bench.paths.project / f"{stem}.toml").exists()) + ".toml"
    preparing = partial(Draft.agreed, bench.shared, file, count, max_cost=max_cost)
    agreed = await bench.conversation.hold("preparing", preparing, is_stoppable=True)
    task = bench.conversation.start("drafting", agreed.run, spent=lambda: agreed.spent, progress=agreed.progress)
    await asyncio.shield(task)
    return agreed.blocks if agreed.is_saved else []
