"""Libraries log and warn to stderr, which would paint over the screen. Send it all to a file instead."""

import contextlib
import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

from thinkchain_tui.config.paths import Paths


def log_path(paths: Paths) -> Path:
    return paths.state / "thinkchain.log"


def keep_log(paths: Paths) -> None:
    handler: logging.Handler = logging.NullHandler()
    with contextlib.suppress(OSError):
        paths.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(paths), maxBytes=2**20, backupCount=1, encoding="utf-8", delay=True)
    logging.raiseExceptions = False
    logging.captureWarnings(True)
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(name)s %(message)s", force=True)
    logging.disable(logging.INFO)  # at lower levels the SDKs log whole requests
