"""Each case's latest verdict, which stands for as long as the case, its tools and their variables do not change."""

from collections.abc import AsyncIterator, Sequence

from thinkchain_tui.config.files import read_cache, write_cache
from thinkchain_tui.core.digests import digest
from thinkchain_tui.lab.cases.case import Case
from thinkchain_tui.lab.cases.replay import Verdict, replay
from thinkchain_tui.workbench.workbench import Workbench


class VerdictCache:
    def __init__(self, bench: Workbench) -> None:
        self._path = bench.paths.cache / "verdicts" / f"{bench.paths.conversations.name}.json"
        self._tools = bench.toolset.by_name
        self._variables = bench.shared.environment.digest
        self._noted = read_cache(self._path)

    def recall(self, case: Case) -> Verdict | None:
        match self._noted.get(case.name):
            case [mark, "passed" | "failed" | "stale" | "not run" as status, str(detail), str(diff)]:
                return Verdict(case, status, detail, diff) if mark == self._mark(case) else None
        return None

    def note(self, verdict: Verdict) -> None:
        self._noted[verdict.case.name] = [self._mark(verdict.case), verdict.status, verdict.detail, verdict.diff[:4000]]

    def save(self) -> None:
        write_cache(self._path, self._noted)

    def _mark(self, case: Case) -> str:
        tools = [tool and (tool.version, tool.spec) for tool in map(self._tools.get, case.tools)]
        return digest(case=case, tools=tools, variables=self._variables)


async def replay_all(bench: Workbench, cases: Sequence[Case]) -> AsyncIterator[Verdict]:
    """Each verdict as it is reached. The cache is saved after the last."""
    cache = VerdictCache(bench)
    async with bench.shared.toolbox.sandboxes.for_runs() as sandbox:
        for case in cases:
            verdict = await replay(bench, case, sandbox)
            cache.note(verdict)
            yield verdict
    cache.save()
