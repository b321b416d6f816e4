"""Where requests go, and under which model id. It needs no SDK, so the screen can ask before the client is open."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from thinkchain_tui.config.environment import BASE_URL
from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.platforms import ANTHROPIC, PLATFORMS, Platform, is_on, switched_on
from thinkchain_tui.config.secrets import without_login
from thinkchain_tui.config.settings import ALIASES, Settings
from thinkchain_tui.config.settings.values import endpoint, unquoted

ANTHROPIC_URL = "https://api.anthropic.com"
PREFIXES = ("ANTHROPIC_", "AWS_", "CLAUDE_CODE_", "CLOUD_ML_", "GOOGLE_")
SNAPSHOTS = {"claude-haiku-4-5": "20251001", "claude-opus-4-5": "20251101"}
"""The models that Bedrock and Vertex know only by their dates."""


@dataclass(frozen=True, slots=True)
class Connection:
    """Everything that a client is built from. When it changes, the client is built again."""

    platform: Platform = ANTHROPIC
    given_url: str = ""
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, settings: Settings, url_flag: str, environment: Mapping[str, str]) -> "Connection":
        variables = {
            name: value.strip()
            for name, value in environment.items()
            if (name.startswith(PREFIXES) or name.endswith(("_PROXY", "_proxy"))) and value.strip()
        }
        url = url_flag or variables.get(BASE_URL) or settings.base_url
        # The switches are often set for Claude Code alone, so they yield to any sign of the Anthropic API.
        is_direct = url or variables.keys() & ANTHROPIC.key_variables
        platform = PLATFORMS.get(settings.provider) or (None if is_direct else switched_on(variables)) or ANTHROPIC
        if platform.is_cloud:  # its credentials must not go to an endpoint that was named for another
            version = "/v1" if platform.name == "vertex" else ""  # which the flag has lost
            url = url_flag + version if url_flag else variables.get(platform.url_variable, "")
        return cls(platform, url, variables)

    @property
    def base_url(self) -> str:
        """The endpoint, or "" for the platform's own."""
        url, name = self.given_url, self.platform.url_variable
        try:
            unversioned = endpoint(url)
        except ValueError as error:
            raise ConfigError(f"{name} {error}.") from None
        return unquoted(url) if self.platform.name == "vertex" else unversioned  # only Vertex's includes the /v1

    @property
    def key_variable(self) -> str:
        """The variable that holds the model's credential, if one does."""
        return next((name for name in self.platform.key_variables if name in self.variables), "")

    @property
    def skips_login(self) -> bool:
        """Whether a gateway signs the requests in our place."""
        return is_on(self.variables, f"CLAUDE_CODE_SKIP_{self.platform.switch}_AUTH")

    @property
    def aws_region(self) -> str | None:
        return self.variables.get("AWS_REGION") or self.variables.get("AWS_DEFAULT_REGION")

    @property
    def missing(self) -> list[str]:
        """The variables that say where the account is, and are not set. A region may yet come from a profile."""
        if self.given_url and self.platform.name in ("foundry", "google-cloud"):  # theirs only make up the URL
            return []
        known = {**self.variables, "AWS_REGION": self.aws_region}
        return [name for name in self.platform.needs if not known.get(name)]

    @property
    def title(self) -> str:
        """Where requests go, in words for the user."""
        url = without_login(self.base_url)
        return f"{self.platform.title} at {url}" if url and self.platform.is_cloud else url or self.platform.title

    @property
    def set_up_advice(self) -> str:
        """What a cloud still needs, as far as the variables show."""
        steps = [f"Set {name}, or enter /login {name}=VALUE." for name in self.missing]
        has_login = self.key_variable or self.skips_login
        return " ".join(steps if has_login else [*steps, self.platform.login_advice])

    def model_id(self, model: str) -> str:
        """The platform's id for one of the Anthropic API's. Any other id is sent as it is."""
        if not self.platform.is_cloud:
            return model
        for line, newest in ALIASES.items():
            if model == newest:
                model = self.variables.get(f"ANTHROPIC_DEFAULT_{line.upper()}_MODEL", model)
        if not (found := re.fullmatch(r"(claude-[a-z0-9-]+?)(?:-(\d{8}))?", model)):
            return model
        name, date = found[1], found[2] or SNAPSHOTS.get(found[1])
        match self.platform.name:
            case "bedrock":
                area = re.match(r"us-gov|us|eu", self.aws_region or "")
                version = f"-{date}-v1:0" if date else "-v1" if name == "claude-opus-4-6" else ""
                return f"{area[0] if area else 'global'}.anthropic.{name}{version}"
            case "mantle":
                return f"anthropic.{name}"
            case "vertex":
                return f"{name}@{date}" if date else name
        return model
