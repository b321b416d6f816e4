"""Builds the SDK's client for each platform. The SDK reads only the shell's variables, so it is handed ours."""

import importlib
import os
import re
from collections.abc import Awaitable, Callable
from typing import Any

import anthropic
import httpx2

from thinkchain_tui.claude.connection import ANTHROPIC_URL, Connection
from thinkchain_tui.claude.faults import NO_KEY
from thinkchain_tui.config.environment import BASE_URL, TOKEN
from thinkchain_tui.config.headers import HEADERS, header_lines
from thinkchain_tui.core.loop.ports import ModelError

Sdk = (
    anthropic.AsyncAnthropic
    | anthropic.AsyncAnthropicBedrock
    | anthropic.AsyncAnthropicBedrockMantle
    | anthropic.AsyncAnthropicVertex
)
Arguments = dict[str, Any]

TIMEOUT = httpx2.Timeout(600, connect=10)
PLACEHOLDER = "none"
"""The key for a server that wants none, since the SDK insists on one."""
GOOGLE_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
PARTS_OF_HOSTS = ("AWS_REGION", "AWS_DEFAULT_REGION", "CLOUD_ML_REGION", "ANTHROPIC_FOUNDRY_RESOURCE")


class NoCredentials(ModelError):
    """Nothing says who the user is."""


def open_sdk(connection: Connection, transport: httpx2.AsyncBaseTransport | None, *, keyless: bool = False) -> Sdk:
    """Raises NoCredentials unless `keyless` or the user has some, and ModelError for any other fault of the set-up."""
    key = PLACEHOLDER if keyless or connection.skips_login else connection.variables.get(connection.key_variable)
    if key and not (key.isascii() and key.isprintable()):
        raise ModelError("The API key holds a character that no key has. Paste it again.")
    headers = custom_headers(connection)

    async def use_own_headers(request: httpx2.Request) -> None:
        for name in ("authorization", "x-api-key", "api-key"):
            request.headers.pop(name, None)
        request.headers.update(headers)

    options: Arguments = {"transport": transport} if transport else {}
    options |= {"event_hooks": {"request": [use_own_headers]}} if connection.skips_login else {}
    shared = {
        "base_url": connection.base_url or None,
        "default_headers": headers,
        "http_client": anthropic.DefaultAsyncHttpxClient(**options) if options else None,
        "max_retries": 0,
        "timeout": TIMEOUT,
    }
    if connection.platform.is_cloud:
        _check_variables(connection)
    try:
        return _OPENERS[connection.platform.name](connection, key, shared)
    except ModelError:
        raise
    except Exception as error:  # the clouds' libraries have errors of their own
        raise ModelError(f"The Anthropic SDK could not start: {error}") from error


def custom_headers(connection: Connection) -> dict[str, str]:
    headers = {}
    if (workspace := connection.variables.get("ANTHROPIC_WORKSPACE_ID")) and not connection.platform.is_cloud:
        if not re.fullmatch(r"[!-~]+", workspace):
            raise ModelError("ANTHROPIC_WORKSPACE_ID holds a character that no id has. Paste it again.")
        headers["anthropic-workspace-id"] = workspace
    for number, (name, value) in enumerate(header_lines(connection.variables.get(HEADERS, "")), 1):
        if value is None or not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+:[\t -~]*", f"{name}:{value}", re.ASCII):
            raise ModelError(f"Header {number} of {HEADERS} must be written Name: value, in ASCII.")
        headers = {each: headers[each] for each in headers if each.lower() != name.lower()} | {name: value}
    return headers


def _anthropic(connection: Connection, key: str | None, shared: Arguments) -> Sdk:
    if BASE_URL in os.environ:  # given no endpoint, the SDK reads the variable itself, and believes even a blank one
        shared["base_url"] = shared["base_url"] or ANTHROPIC_URL
    credential: Arguments = {"auth_token": key} if connection.key_variable == TOKEN else {"api_key": key}
    try:
        sdk = anthropic.AsyncAnthropic(**credential, **shared)
    except anthropic.CredentialsError as error:
        raise NoCredentials(f"{NO_KEY} The SDK's own profile could not be used: {error}") from error
    if not (sdk.api_key or sdk.auth_token or sdk.credentials):
        raise NoCredentials(NO_KEY)
    return sdk


def _bedrock(connection: Connection, key: str | None, shared: Arguments) -> Sdk:
    async def as_server_sent_events(request: Any, send: Callable[[Any], Awaitable[Any]]) -> Any:
        """Given any middleware, the SDK turns Amazon's event stream into the form that every other platform sends."""
        return await send(request)

    _library("boto3", "bedrock")
    return anthropic.AsyncAnthropicBedrock(middleware=[as_server_sent_events], **_aws_login(connection, key), **shared)


def _mantle(connection: Connection, key: str | None, shared: Arguments) -> Sdk:
    return anthropic.AsyncAnthropicBedrockMantle(**_aws_login(connection, key), **shared)


def _aws(connection: Connection, key: str | None, shared: Arguments) -> Sdk:
    skips, name = connection.skips_login, "ANTHROPIC_AWS_WORKSPACE_ID"
    workspace = connection.variables.get(name) if skips else _needed(connection, name)
    return anthropic.AsyncAnthropicAWS(workspace_id=workspace, skip_auth=skips, **_aws_login(connection, key), **shared)


def _vertex(connection: Connection, key: str | None, shared: Arguments) -> Sdk:
    region, project = (_needed(connection, name) for name in connection.platform.needs)
    login = {"access_token": key} if key else _google_login(connection, shared)
    return anthropic.AsyncAnthropicVertex(region=region, project_id=project, **login, **shared)


def _google_cloud(connection: Connection, key: str | None, shared: Arguments) -> Sdk:
    if not shared["base_url"]:
        shared["project"], shared["workspace_id"] = (_needed(connection, name) for name in connection.platform.needs)
    location = connection.variables.get("ANTHROPIC_GOOGLE_CLOUD_LOCATION")
    return anthropic.AsyncAnthropicGoogleCloud(location=location, **_google_login(connection, shared), **shared)


def _foundry(connection: Connection, key: str | None, shared: Arguments) -> Sdk:
    if not key:
        raise NoCredentials(f"No key was found. {connection.platform.login_advice}")
    if not shared["base_url"]:
        shared["resource"] = _needed(connection, "ANTHROPIC_FOUNDRY_RESOURCE")
    if connection.key_variable == "ANTHROPIC_FOUNDRY_AUTH_TOKEN":
        shared["azure_ad_token_provider"] = lambda: key
    return anthropic.AsyncAnthropicFoundry(api_key=key, **shared)


_OPENERS: dict[str, Callable[[Connection, str | None, Arguments], Sdk]] = {
    "anthropic": _anthropic,
    "bedrock": _bedrock,
    "mantle": _mantle,
    "vertex": _vertex,
    "foundry": _foundry,
    "aws": _aws,
    "google-cloud": _google_cloud,
}


def _aws_login(connection: Connection, key: str | None) -> Arguments:
    variables, region = connection.variables, connection.aws_region
    if key:
        login: Arguments = {"api_key": key}
    elif "AWS_ACCESS_KEY_ID" in variables:
        login = {
            "aws_access_key": variables["AWS_ACCESS_KEY_ID"],
            "aws_secret_key": _needed(connection, "AWS_SECRET_ACCESS_KEY"),
            "aws_session_token": variables.get("AWS_SESSION_TOKEN"),
        }
    else:
        login = {"aws_profile": variables.get("AWS_PROFILE")}
    if not key or connection.platform.name == "bedrock":
        boto3 = _library("boto3", "bedrock")
        region = region or boto3.Session(profile_name=variables.get("AWS_PROFILE")).region_name
    if not region and key and connection.base_url:
        region = "us-east-1"  # it is then in no URL and no signature, but the SDK insists on one
    return login | {"aws_region": region or _needed(connection, "AWS_REGION")}


def _google_login(connection: Connection, shared: Arguments) -> Arguments:
    if "authorization" in map(str.lower, shared["default_headers"]):  # the SDK then looks for no login
        return {}
    _library("google.auth", "vertex")
    name = "GOOGLE_APPLICATION_CREDENTIALS"
    if not (path := connection.variables.get(name)) or path == os.environ.get(name):
        return {}
    accounts = _library("google.oauth2.service_account", "vertex")
    try:
        return {"credentials": accounts.Credentials.from_service_account_file(path, scopes=[GOOGLE_SCOPE])}
    except (OSError, ValueError, AttributeError) as error:
        raise ModelError(f"In a .env, {name} must name a service account's key file: {error}") from error


def _library(name: str, extra: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        remedy = f'Install the app again with that extra, as in: uv tool install "path/to/thinkchain-tui[{extra}]"'
        raise ModelError(f"This provider needs {name}, which is not installed. {remedy}") from None


def _needed(connection: Connection, name: str) -> str:
    if name not in connection.variables:
        raise ModelError(f"{connection.platform.title} needs {name}. Set it, or enter /login {name}=VALUE.")
    return connection.variables[name]


def _check_variables(connection: Connection) -> None:
    platform, variables = connection.platform, connection.variables
    for name in PARTS_OF_HOSTS:  # anything but a plain name could send the credentials to another host
        if name.replace("DEFAULT_", "") in platform.needs and not re.fullmatch(r"[\w-]*", variables.get(name, "")):
            raise ModelError(f"{name} must be a name of letters, digits and hyphens, not {variables[name]!r}.")
    unset = [] if connection.key_variable or connection.skips_login or not platform.login else [*platform.key_variables]
    for name in unset if connection.given_url else [*unset, platform.url_variable]:
        if name in os.environ:  # the SDK would believe it
            raise ModelError(f"{name} is set, but empty. Give it a value, or unset it.")
