"""The doctor's checks. None shows a secret, and the only request, for a list of models or a count, is free."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from thinkchain_tui.commands.setting_texts import origin_in_full, project_file
from thinkchain_tui.config.environment import BASE_URL, KEY
from thinkchain_tui.config.redaction import Redactor
from thinkchain_tui.config.secrets import SHORTEST_IN_LOG, masked_text
from thinkchain_tui.config.themes import load_themes
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.config.config_file import FILE_NAME
from thinkchain_tui.toolbox.sandbox import proof
from thinkchain_tui.toolbox.tool import BUILT_IN
from thinkchain_tui.workbench.workbench import Workbench

LOG_LINES_SHOWN = 6


@dataclass(frozen=True, slots=True)
class Diagnosis:
    topic: str
    verdict: Literal["ok", "note", "fault"]
    text: str
    remedy: str = ""


async def examine(bench: Workbench) -> list[Diagnosis]:
    """For a workbench whose tools and servers have settled."""
    findings = [*await _access(bench), *_settings(bench), *_trust(bench), *_tools(bench), *_servers(bench)]
    findings.append(await _sandbox())
    environment = bench.shared.environment
    redactor = Redactor(environment.secrets(SHORTEST_IN_LOG), environment.redactor)

    def hidden(text: str) -> str:
        return re.sub(r"\w+://\S+", lambda url: masked_text(url[0]), redactor.redacted(text))

    return [replace(each, text=hidden(each.text), remedy=hidden(each.remedy)) for each in findings]


async def _sandbox() -> Diagnosis:
    try:
        await proof.prove()
    except proof.NoSandbox as error:
        remedy = "eval, improve and test will refuse to run, unless you pass --no-sandbox."
        return Diagnosis("sandbox", "fault", f"It does not work here: {error.cause}.", remedy)
    return Diagnosis("sandbox", "ok", f"It works: {proof.HELD}.")


async def _cloud_access(bench: Workbench) -> list[Diagnosis]:
    """Count a word's tokens, since most clouds list no models. That tries the login, the region and the model."""
    service = bench.shared.service
    connection, platform, model = service.connection, service.platform, bench.shared.options()[0].model
    lacks = f" It has no {', '.join(sorted(platform.lacks))}." if platform.lacks else ""
    findings = [Diagnosis("provider", "ok", f"{platform.title}.{lacks}")]
    if bench.settings.base_url or BASE_URL in connection.variables:
        text = f"base_url and {BASE_URL} do not apply to it. Its own is {platform.url_variable}."
        findings += [] if connection.given_url else [Diagnosis("provider", "note", text)]
    try:
        backend = await service.backend()
        await backend.count_tokens({"model": model, "messages": [{"role": "user", "content": "Hello."}]})
    except UserError as error:
        if isinstance(error, ModelError) and error.status in (400, 404, 405, 501):
            remedy = "Not every platform counts tokens. If requests fail too, check the model's id and the region."
            return [*findings, Diagnosis("endpoint", "note", f"It answers, but not about {model}. {error}", remedy)]
        return [*findings, Diagnosis("endpoint", "fault", str(error))]
    return [*findings, Diagnosis("endpoint", "ok", f"{backend.endpoint} takes the login, and knows {model}.")]


async def _access(bench: Workbench) -> list[Diagnosis]:
    if bench.shared.service.platform.is_cloud:
        return await _cloud_access(bench)
    try:
        backend = await bench.shared.service.backend()
    except UserError as error:
        return [Diagnosis("endpoint", "fault", str(error))]
    if not backend.has_credentials:
        remedy = f"Set {KEY} in the environment or in .env, or enter one in the workbench with /login."
        return [
            Diagnosis("key", "fault", "No API key was found.", remedy),
            Diagnosis("endpoint", "note", f"{backend.endpoint} was not tried, for lack of a key."),
        ]
    source = bench.shared.environment.key_source
    key = Diagnosis("key", "ok", f"Found in {source}.") if source else Diagnosis("key", "note", f"{KEY} is not set.")
    try:
        models = await bench.shared.service.list_models()
    except ModelError as error:
        if error.status in (401, 403):
            return [Diagnosis("key", "fault", str(error)), Diagnosis("endpoint", "ok", f"{backend.endpoint} answers.")]
        if error.status in (404, 405, 501):
            remedy = "Some local servers have none. If requests fail too, check the URL."
            return [key, Diagnosis("endpoint", "note", f"{backend.endpoint} answers, but lists no models.", remedy)]
        remedy = f"Check the network, and the URL in {BASE_URL}, --base-url or the base_url setting."
        return [key, Diagnosis("endpoint", "fault", str(error), remedy)]
    findings = [key, Diagnosis("endpoint", "ok", f"{backend.endpoint} lists {plural(len(models), 'model')}.")]
    if models and not any(name.startswith(bench.settings.model) for name in models):
        remedy = f"If it is refused, choose another with --model or /config model, such as {models[0]}."
        findings.append(Diagnosis("endpoint", "note", f"{bench.settings.model} is not among them.", remedy))
    return findings


def _settings(bench: Workbench) -> Iterator[Diagnosis]:
    faults = [*bench.shared.preferences.faults, *bench.shared.consents.faults, *bench.shared.environment.faults]
    faults += load_themes(bench.shared.theme_folders, bench.paths.checks)[1]
    for fault in faults:
        yield Diagnosis("settings", "fault", fault, "Fix the file. Until then, the default is in force.")
    if bench.paths.settings.exists():
        yield Diagnosis("settings", "ok", f"Your own are in {bench.paths.short(bench.paths.settings)}.")
    if project := project_file(bench):
        yield Diagnosis("settings", "ok", f"The project file is {project}.")
    if retired := bench.shared.service.retirement(bench.settings.model):
        yield Diagnosis("settings", "fault", retired)
    elif note := bench.shared.options()[1]:
        yield Diagnosis("settings", "note", note)
    elif not faults:
        yield Diagnosis(
            "settings", "ok", f"The model is {bench.settings.model}, from {origin_in_full(bench, 'model')}."
        )


def _trust(bench: Workbench) -> Iterator[Diagnosis]:
    if claims := bench.shared.untrusted():
        text = "\n".join(["Not trusted, so these were not checked:", *(f"- {claim.summary}" for claim in claims)])
        yield Diagnosis("folder", "note", text, "Agree with /trust in the workbench, or pass --trust.")


def _tools(bench: Workbench) -> Iterator[Diagnosis]:
    sources = bench.shared.toolbox.file_sources
    yield Diagnosis("tools", "ok", f"{plural(sum(len(source.tools) for source in sources), 'tool')} loaded.")
    for fault in (fault for source in sources for fault in source.faults):
        place = bench.paths.short(fault.path) if fault.path else fault.name
        yield Diagnosis("tools", "fault", str(fault), f"Fix or remove {place}.")
    for note in bench.shared.toolbox.folders.notes:
        yield Diagnosis("tools", "note", note)


def _servers(bench: Workbench) -> Iterator[Diagnosis]:
    servers = bench.shared.servers
    for fault in servers.faults:
        if fault.path:
            yield Diagnosis("servers", "fault", str(fault), f"Fix {bench.paths.short(fault.path)}.")
        else:
            yield Diagnosis("servers", "note", str(fault), "Only the server's author can fix that.")
    for state in servers.states:
        if state.status == "connected":
            yield Diagnosis("servers", "ok", f"{state.name}: {state.detail}.")
        elif state.status == "failed" and state.name in servers.connections:
            log = [f"| {line[:200]}" for line in servers.log(state.name).splitlines()[:-1][-LOG_LINES_SHOWN:]]
            place = FILE_NAME if state.source == BUILT_IN else bench.paths.short(state.path)
            remedy = f"See to that, fix or override its entry in {place}, or turn it off with /switch {state.name}."
            yield Diagnosis("servers", "fault", "\n".join([f"{state.name}: {state.detail}.", *log]), remedy)
    if off := [state.name for state in servers.states if state.status == "off"]:
        yield Diagnosis("servers", "ok", f"Off: {', '.join(off)}.")
