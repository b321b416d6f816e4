"""`make bench`. With ARGS='--pi "NODE PATH/TO/pi"', pi runs too, in alternating rounds."""

import argparse
import multiprocessing
import os
import shlex
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmark import scenes, watching
from benchmark.evaluating import evaluate, evaluate_agent, evaluate_in_large_project, keys_meanwhile
from benchmark.reloading import reload
from benchmark.replies import serve
from benchmark.scenes import MODEL, Figures, Stage

LARGE = ("fence", "argument", "steps")
SHARED: dict[str, Callable[[Stage], Figures]] = {"burst": scenes.burst, "paced": scenes.paced}
OURS_ALONE: dict[str, Callable[[Stage], Figures]] = {
    "paced-1000": partial(scenes.paced, messages=1000),
    **{f"open-{count}": partial(scenes.reopen, messages=count) for count in (1000, 10000)},
    "save": scenes.save,
    "reload": reload,
    "eval-200": partial(evaluate, tasks=200, with_peers=True),
    "eval-2000": partial(evaluate, tasks=2000),
    "eval-large": evaluate_in_large_project,
    "eval-agent": evaluate_agent,
    "eval-keys": keys_meanwhile,
    "watch-token": watching.first_token,
    "watch-memory": watching.memory,
    **{f"{kind}-{scale}": partial(scenes.large, kind=kind, scale=scale) for kind in LARGE for scale in (1, 10)},
    **{f"tools-{scale}": partial(scenes.many_tools, scale=scale) for scale in (1, 10)},
}
BESIDE_PI = {"launch s": 0.7, "60 KB cpu s": 0.6, "streaming cpu share": 0.6, "echo p95 ms": 1.5, "memory MB": 0.75}
TARGETS = [
    *((figure, f"pi: {figure}", most) for figure, most in BESIDE_PI.items()),
    ("open 1000 s", "launch s", 1.5),
    ("open 10000 s", "launch s", 3.0),
    ("streaming cpu share after 1000", "streaming cpu share", 1.25),
    ("echo p95 ms after 1000", "echo p95 ms", 1.25),
    ("echo p95 ms evaluating", "echo p95 ms", 1.5),
    ("save s", "launch s", 0.3),
    ("reload s", "fastmcp: reload s", 0.25),
    ("eval 200 s", "pydantic-evals: eval 200 s", 1.0),
    ("eval 200 s", "inspect: eval 200 s", 0.5),
    ("eval 200 MB", "inspect: eval 200 MB", 2.0),
    ("eval 200 s in a large project", "eval 200 s", 2.0),
    ("eval 200 s of an agent", "pydantic-evals: eval 200 s", 3.0),
    ("eval 2000 s", "eval 200 s", 11.0),
    ("eval 2000 MB", "eval 200 MB", 1.5),
    ("watch 1000 MB", "watch 200 MB", 1.1),
    *((f"{kind} 10x {unit}", f"{kind} 1x {unit}", 12.0) for kind in (*LARGE, "tools") for unit in ("s", "cpu s", "MB")),
]
"""Each figure, what it is compared with, and the greatest ratio allowed."""
LIMITS = {"first token added by watch ms": 5.0}


def measure(commands: dict[str, list[str]], chosen: list[str], rounds: int, peers_python: str | None) -> Figures:
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs,), daemon=True).start()
    url, samples = ours.recv(), defaultdict(list)
    with tempfile.TemporaryDirectory() as root:
        stages = {
            prefix: Stage(Path(root, str(len(prefix))), url, command, peers_python)
            for prefix, command in commands.items()
        }
        for stage in stages.values():
            stage.prepare()
        for name in chosen * rounds:
            for prefix, stage in stages.items():
                if name in SHARED or not prefix:
                    print(f"{prefix}{name}", end=" ", file=sys.stderr, flush=True)
                    for figure, value in (SHARED | OURS_ALONE)[name](stage).items():
                        samples[prefix + figure].append(value)
    return {figure: median(values) for figure, values in samples.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pi", type=shlex.split, help="the command that starts pi")
    parser.add_argument(
        "--eval-peers", metavar="PYTHON", type=os.path.abspath, help="a Python with inspect-ai and pydantic-evals"
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=[*SHARED, *OURS_ALONE], default=[*SHARED, *OURS_ALONE])
    options = parser.parse_args()
    commands = {"": [str(Path(sys.executable).with_name("thinkchain-tui")), "--model", MODEL, "--trust"]}
    if options.pi:
        commands["pi: "] = [*options.pi, "--provider", "anthropic", "--model", MODEL]
    figures = measure(commands, options.only, options.rounds, options.eval_peers)
    print("\n\n| Figure | Measured | Compared with | Ratio | Target |\n|---|---|---|---|---|")
    for figure, base, most in TARGETS:
        if figure in figures and base in figures:
            ratio = figures[figure] / figures[base]
            verdict = f"{ratio:.2f} | {most:g}{', missed' if ratio > most else ''}"
            print(f"| {figure} | {figures[figure]:.3g} | {base} {figures[base]:.3g} | {verdict} |")
        elif figure in figures:
            print(f"| {figure} | {figures[figure]:.3g} | | | |")
    for figure in LIMITS.keys() & figures.keys():
        missed = ", missed" if figures[figure] > LIMITS[figure] else ""
        print(f"| {figure} | {figures[figure]:.3g} | | | {LIMITS[figure]:g}{missed} |")


if __name__ == "__main__":
    main()
