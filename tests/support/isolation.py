import contextlib
from dataclasses import replace

from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.toolbox.sandbox.sandbox import Fixture


@contextlib.asynccontextmanager
async def isolated(run, sandbox=None, **access):
    """The run, in a workspace of its own in the sandbox."""
    async with (
        sandbox or run.shared.toolbox.sandboxes.for_runs() as sandbox,
        sandbox.workspace(Fixture(Access(**access))) as workspace,
    ):
        yield replace(run, workspace=workspace)
