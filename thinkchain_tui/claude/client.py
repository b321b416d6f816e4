"""The SDK, used for credentials and transport only. Importing this module takes seconds: do it off the main thread."""

import contextlib
import os
from collections.abc import AsyncGenerator, Iterator, Mapping

import anthropic
import httpx2

from thinkchain_tui.claude.bodies import BodyEncoder
from thinkchain_tui.claude.faults import NO_KEY, status_error
from thinkchain_tui.claude.sse import EventParser
from thinkchain_tui.config.environment import BASE_URL, KEY
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.request.building import Request

USUAL_ENDPOINT = "https://api.anthropic.com"
TIMEOUT = httpx2.Timeout(600, connect=10)
BRIEF = 8
MODEL_LIST_LIMIT = 2000


class Client:
    def __init__(self, variables: Mapping[str, str], base_url: str) -> None:
        key = variables.get(KEY, "").strip() or None
        token = None if key else variables.get("ANTHROPIC_AUTH_TOKEN", "").strip() or None
        if not (secret := key or token or "").isascii() or not secret.isprintable():
            raise ModelError("The API key holds a character that no key has. Paste it again.")

        # Given no endpoint, the SDK reads the variable itself, and believes even a blank one.
        fallback = USUAL_ENDPOINT if BASE_URL in os.environ else None

        def connect(key: str | None) -> anthropic.AsyncAnthropic:
            return anthropic.AsyncAnthropic(
                api_key=key, auth_token=token, base_url=base_url or fallback, max_retries=0, timeout=TIMEOUT
            )

        self._no_key = NO_KEY
        try:
            try:
                self._sdk = connect(key)
                has_key = bool(self._sdk.api_key or self._sdk.auth_token or self._sdk.credentials)
            except anthropic.CredentialsError as error:
                has_key, self._no_key = False, f"{NO_KEY} The SDK's own profile could not be used: {error}"
            self.has_credentials = has_key or bool(base_url)
            if not has_key:  # a local server may want no key, but the SDK insists on one
                self._sdk = connect("none")
        except (anthropic.AnthropicError, httpx2.InvalidURL, ValueError, ImportError, OSError) as error:
            raise ModelError(f"The Anthropic SDK could not start: {error}") from error
        self.endpoint = str(self._sdk.base_url.copy_with(userinfo=b"")).rstrip("/")
        self._bodies = BodyEncoder()

    async def events(self, request: Request) -> AsyncGenerator[list[Json], None]:
        parser = EventParser()
        headers = {"anthropic-beta": ",".join(request.betas)} if request.betas else {}
        with self._translated(request):
            # As bytes, since `messages.create` would copy and encode the whole history again for every step.
            response: object = await self._sdk.post(
                "/v1/messages",
                cast_to=httpx2.Response,
                content=self._bodies.encode(request.body),
                options={"headers": headers},
                stream=True,
                stream_cls=anthropic.AsyncStream[object],
            )
            assert isinstance(response, httpx2.Response)
            async with contextlib.aclosing(response):
                if "event-stream" not in (kind := response.headers.get("content-type", "event-stream")):
                    raise ModelError(f"{self.endpoint} answered with {kind}, not a stream. Is it the right endpoint?")
                async for chunk in response.aiter_bytes():
                    yield parser.feed(chunk)
        yield parser.feed(b"\n\n")

    async def models(self) -> dict[str, Json]:
        """The endpoint's models by id, each as it was listed."""
        listed: dict[str, Json] = {}
        query: dict[str, object] = {"limit": 1000}
        with self._translated():
            while len(listed) < MODEL_LIST_LIMIT:
                page = await self._sdk.get("/v1/models", cast_to=object, options={"params": query, "timeout": BRIEF})
                if not isinstance(page, dict) or not isinstance(page.get("data"), list):
                    raise ModelError(f"{self.endpoint} gave no list of models.")
                found = {str(each["id"]): each for each in page["data"] if isinstance(each, dict) and "id" in each}
                is_last = not page.get("has_more") or found.keys() <= listed.keys()
                listed |= found
                if is_last:
                    break
                query["after_id"] = page.get("last_id")
        return listed

    async def count_tokens(self, body: Json) -> int:
        with self._translated():
            answer = await self._sdk.post(
                "/v1/messages/count_tokens", cast_to=object, body=body, options={"timeout": BRIEF}
            )
        if not isinstance(answer, dict) or not isinstance(count := answer.get("input_tokens"), int):
            raise ModelError(f"{self.endpoint} does not count tokens.")
        return count

    async def close(self) -> None:
        await self._sdk.close()

    @contextlib.contextmanager
    def _translated(self, request: Request | None = None) -> Iterator[None]:
        if not self.has_credentials:
            raise ModelError(self._no_key)
        try:
            yield
        except anthropic.APIStatusError as error:
            raise status_error(error.status_code, error.body, error.response.headers, request) from error
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ or error
            reason = str(cause).rstrip(".") or type(cause).__name__
            raise ModelError(f"The connection to {self.endpoint} failed: {reason}.", passing=True) from error
        except anthropic.AnthropicError as error:
            raise ModelError(f"The Anthropic SDK failed: {error}") from error
