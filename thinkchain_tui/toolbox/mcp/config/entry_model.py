"""What an entry of mcp_config.json may hold. It imports pydantic, so it loads only when an entry is checked."""

import difflib
import json
import math
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, field_validator, model_validator

from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.settings import switch
from thinkchain_tui.config.validation import HandWritten, Refused, validated
from thinkchain_tui.toolbox.mcp.config.entries import Address, ServerEntry, given_keys, plain

TYPES = {"stdio": "stdio", "local": "stdio", "http": "http", "streamablehttp": "http", "sse": "sse", "remote": ""}
LONGEST_TIMEOUT = 3600


def _as_text(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, bool | int | float) else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _as_table(value: Any) -> Any:
    if not isinstance(value := value or {}, dict):
        raise ValueError('must be an object, such as {"NAME": "value"}')
    return {name.strip(): each for name, each in value.items() if each is not None}


def _as_switch(value: Any) -> bool:
    try:
        return switch(value)
    except ValueError as error:
        raise ValueError(f"must be {error}") from None


Word = Annotated[str, BeforeValidator(_as_text)]
Text = Annotated[Word, AfterValidator(str.strip)]
Words = Annotated[tuple[Word, ...], BeforeValidator(_as_list)]
Table = Annotated[dict[str, Word], BeforeValidator(_as_table)]
Switch = Annotated[bool, BeforeValidator(_as_switch)]
Keyword = BeforeValidator(lambda value: plain(str(value)))


class Written(HandWritten):
    """One entry, in the spelling of any client. Other clients' keys are passed over, unless one looks like a slip."""

    model_config = ConfigDict(extra="ignore")

    command: Words = ()
    args: Words = ()
    env: Table = {}
    envfile: Text = ""
    cwd: Text = ""
    url: Text = ""
    headers: Table = {}
    type: str = ""
    protocol: Annotated[Literal["auto", "legacy"], Keyword] = "auto"
    timeout: float | None = None
    description: Text = ""
    enabled: Switch = True
    disabled: Switch = False
    trusted: Switch = False
    watch: tuple[str, ...] | bool | None = None
    build: str = ""
    prefix: Switch = True
    enabledtools: Words | None = None
    disabledtools: Words = ()

    @model_validator(mode="before")
    @classmethod
    def _with_our_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            raise Refused('it must be an object, such as {"command": "npx", "args": []}')
        given = given_keys(data)
        for key in given.keys() - cls.model_fields:
            if (close := difflib.get_close_matches(key, cls.model_fields, n=1, cutoff=0.85)) and close[0] not in given:
                raise Refused(f"there is no key {key}. Did you mean {close[0]}?")
        return given

    @field_validator("args", mode="before")
    @classmethod
    def _not_a_line(cls, value: Any) -> Any:
        if isinstance(value, str) and len(value.split()) > 1:
            raise ValueError('must be a list with one text for each argument, such as ["-y", "package"]')
        return value

    @field_validator("build", mode="before")
    @classmethod
    def _a_line(cls, value: Any) -> str:
        if not isinstance(value, str):
            raise ValueError('must be a command line, such as "npm run build"')
        return value.strip()

    @field_validator("type", mode="before")
    @classmethod
    def _known_type(cls, value: Any) -> str:
        if (kind := plain(str(value))) and kind not in TYPES:
            raise ValueError(f"must be stdio, http or sse, not {kind}")
        return TYPES.get(kind, "")

    @field_validator("timeout", mode="before")
    @classmethod
    def _in_seconds(cls, value: Any) -> float | None:
        try:
            amount = float(str(value).strip() or 0)
        except ValueError:
            amount = -1
        if not 0 <= amount < math.inf:
            raise ValueError("must be a number of seconds, such as 60")
        return (amount / 1000 if amount > LONGEST_TIMEOUT else amount) or None  # some clients count milliseconds

    @field_validator("watch", mode="before")
    @classmethod
    def _patterns_or_switch(cls, value: Any) -> tuple[str, ...] | bool:
        try:
            return switch(value)
        except ValueError:
            patterns = _as_list(value)
        if not all(isinstance(each, str) and each.isprintable() for each in patterns):
            raise ValueError('must be false, or a list of files such as ["dist/**/*.js"]')
        return tuple(each.strip() for each in patterns if each.strip())

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if self.command and self.url and not self.type:
            raise Refused("it has both a command and a url. Remove one, or choose with type")
        if not self.type and not self.command and not self.url:
            raise Refused("it needs a command or a url")
        if self.type and not (self.command if self.type == "stdio" else self.url):
            raise Refused(f"it needs a {'command' if self.type == 'stdio' else 'url'}")
        if self.build and self.address.url:
            raise Refused("it has build, but a server at a url is not started here. Remove build")
        return self

    @property
    def warning(self) -> str:
        if self.address.url and (self.env or self.envfile):
            return "its variables are not used, since it is not started here. A token goes under headers"
        if self.headers and not self.address.url:
            return "its headers are not used, since it has no url. A token goes under env"
        return ""

    @property
    def address(self) -> Address:
        legacy = self.protocol == "legacy"
        if self.url and self.type != "stdio":
            return Address(url=self.url, headers=self.headers, type=self.type, legacy=legacy)
        command = (self.command[0].strip(), *self.command[1:], *self.args)
        return Address(command, self.env, self.envfile, self.cwd, type="stdio", legacy=legacy)


def checked_entry(entry: ServerEntry, written: Any) -> ServerEntry:
    """Fills in an unchecked entry. One that cannot be used comes back with its `fault`."""
    try:
        given = validated(Written, written, "")
    except ConfigError as error:
        return replace(entry, fault=str(error).strip(":,. "))
    return replace(
        entry,
        address=given.address,
        trusted=given.trusted,
        timeout=given.timeout,
        watch=given.watch,
        build=given.build,
        prefix=given.prefix,
        enabled_tools=given.enabledtools,
        disabled_tools=given.disabledtools,
        warning=given.warning,
    )
