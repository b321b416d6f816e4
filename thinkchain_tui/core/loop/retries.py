"""The one retry loop: visible, cancellable, and also for streams that fail after they began."""

import asyncio
import random
import time
from collections.abc import Callable

from thinkchain_tui.core.events import Emit, Retrying, StepStarted
from thinkchain_tui.core.journal.records import Reply, Usage
from thinkchain_tui.core.loop.ports import Model, ModelError
from thinkchain_tui.core.request.building import Request

ATTEMPTS = 6
FIRST_WAIT = 0.5
LONGEST_WAIT = 120.0


async def ask(
    model: Model,
    request: Request,
    emit: Emit,
    *,
    charge: Callable[[Usage], None],
    thought_arguments: dict[str, str] | None = None,
    keep_partial: Callable[[Reply], None] | None = None,
) -> Reply:
    """Send the request until a whole reply arrives. What a failed attempt cost goes to `charge`."""

    def write_off(partial: Reply) -> None:
        if partial.usage.tokens:
            charge(partial.usage)

    attempt = 1
    while True:
        emit(StepStarted(request.options, time.time(), thought_arguments or {}))
        exchange = model.exchange(request, emit)
        try:
            await exchange.complete()
            return exchange.reply()
        except asyncio.CancelledError:
            partial = exchange.reply()
            (keep_partial if keep_partial and partial.content else write_off)(partial)
            raise
        except ModelError as error:
            write_off(exchange.reply())
            if not error.passing:
                raise
            if attempt == ATTEMPTS:
                raise _final(error, f"Gave up after {ATTEMPTS} attempts.") from error
            backoff = FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(0.8, 1.2)
            wait = backoff if error.retry_after is None else error.retry_after
            if wait > LONGEST_WAIT:
                raise _final(error, f"The server asks for a wait of {wait:.0f} seconds.") from error
            attempt += 1
            emit(Retrying(str(error), attempt, ATTEMPTS, wait))
            await asyncio.sleep(wait)


def _final(error: ModelError, reason: str) -> ModelError:
    final = ModelError(f"{error} {reason}", retry_after=error.retry_after)
    final.status = error.status
    return final
