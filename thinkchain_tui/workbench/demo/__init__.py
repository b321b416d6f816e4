"""A workbench for a small bookshop, with a script in the model's place. Nothing of the user's is touched."""

import contextlib
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from thinkchain_tui.config.paths import BUNDLED, Paths
from thinkchain_tui.config.settings.file import SettingsFile
from thinkchain_tui.core.events import Alert
from thinkchain_tui.workbench.demo.backend import MODEL, ScriptedBackend
from thinkchain_tui.workbench.demo.story import HINT, SUGGESTIONS, WATCH_HINT
from thinkchain_tui.workbench.launch import Launch, ModelNotes
from thinkchain_tui.workbench.workbench import Workbench

NOTES = ModelNotes(
    label="scripted, not Claude",
    endpoint="none: the demo's model is scripted",
    caveat="These figures come from the demo's script, not from Claude.",
    welcome="This is a demo: the model is a script. The loop and the tools are real.",
    suggestions=SUGGESTIONS,
    hint=HINT,
    refusals={
        "login": "The demo needs no key. Leave it, and start thinkchain-tui without --demo.",
        "draft": "The demo's model is a script, and cannot write tasks. /eval runs those in evals/shop.toml.",
    },
)


@contextlib.contextmanager
def demo_workbench(paths: Paths, launch: Launch, *, pace: float = 1.0, watched: bool = False) -> Iterator[Workbench]:
    """`pace` scales the script's pauses: 0 has none. With `watched`, the shop's own agent runs and is watched."""
    with tempfile.TemporaryDirectory(prefix="thinkchain-demo-", ignore_cleanup_errors=True) as scratch:
        demo = Paths.under(Path(scratch, "home"), Path(scratch, "bookshop"))
        shutil.copytree(Path(__file__).with_name("shop"), demo.project / "tools", ignore=lambda *_: ["__pycache__"])
        (demo.project / "evals").mkdir()
        shutil.copyfile(Path(__file__).with_name("shop.toml"), demo.project / "evals" / "shop.toml")
        with contextlib.suppress(OSError):
            shutil.copytree(paths.config / "themes", demo.config / "themes")
        own = SettingsFile(paths.settings, paths.checks)
        own.reload()
        settings = {name: own.values[name] for name in ("theme", "keys") if name in own.values} | {"model": MODEL}
        settings |= {name: launch.settings[name] for name in ("thinking", "think_first") if name in launch.settings}
        built_in = {path.stem for path in (BUNDLED / "tools").glob("*.py")}
        notes = replace(NOTES, hint=WATCH_HINT) if watched else NOTES
        bench = Workbench(
            demo,
            Launch(settings, trust=True, approve_all=launch.approve_all, notes=notes, is_temporary=True),
            lambda: ScriptedBackend(built_in, pace),
        )
        if watched:
            shutil.copyfile(Path(__file__).with_name("agent.py"), demo.project / "agent.py")
            bench.watch_agent([sys.executable, "agent.py"])
        for fault in own.faults:
            bench.emit(Alert("warning", fault))
        yield bench
