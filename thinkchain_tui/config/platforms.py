"""The platforms that serve Claude, and how they differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from thinkchain_tui.errors import UserError

Feature = Literal[
    "model_list",
    "batches",
    "inline_tools",
    "compaction",
    "structured_output",
    "web_search",
    "filtered_web_search",
    "web_fetch",
    "code_execution",
]
_NO_PARTNER_HAS: frozenset[Feature] = frozenset({"model_list", "batches"})
_VERTEX_LACKS = _NO_PARTNER_HAS | frozenset[Feature](
    {"inline_tools", "filtered_web_search", "web_fetch", "code_execution"}
)
_BEDROCK_LACKS = _VERTEX_LACKS | frozenset[Feature]({"compaction", "web_search"})
_AWS_LOGIN = "log in with the AWS CLI"
_GOOGLE_LOGIN = "run gcloud auth application-default login"


@dataclass(frozen=True, slots=True)
class Platform:
    """One way to reach Claude: its variables, and the features that it lacks."""

    name: str
    """The value of the `provider` setting."""
    title: str
    url_variable: str
    key_variables: tuple[str, ...] = ()
    """The credentials that are for the model alone. `/login` saves the first."""
    login: str = ""
    """How to log in with no key, if the platform takes the cloud's general login."""
    needs: tuple[str, ...] = ()
    """The variables that say where the account is."""
    switch: str = ""
    """NAME in Claude Code's CLAUDE_CODE_USE_NAME and CLAUDE_CODE_SKIP_NAME_AUTH."""
    lacks: frozenset[Feature] = frozenset()

    @property
    def is_cloud(self) -> bool:
        return self.name != "anthropic"

    @property
    def login_advice(self) -> str:
        key = f"set {self.key_variables[0]}, which /login saves" if self.key_variables else ""
        return f"To use {self.title}, {', or '.join(filter(None, (key, self.login)))}."

    def has(self, feature: Feature) -> bool:
        return feature not in self.lacks

    def refusal(self, feature: Feature, user: str = "") -> str:
        """A message if the platform lacks the feature, or else "". `user` names what needs it."""
        needed = f", which {user} needs" if user else ""
        return "" if self.has(feature) else f"{self.title} has no {feature}{needed}."

    def require(self, feature: Feature, user: str = "") -> None:
        if refusal := self.refusal(feature, user):
            raise UserError(refusal)


ANTHROPIC = Platform(
    "anthropic", "the Anthropic API", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
)
_CLOUDS = (
    Platform(
        "bedrock",
        "Amazon Bedrock",
        "ANTHROPIC_BEDROCK_BASE_URL",
        ("AWS_BEARER_TOKEN_BEDROCK",),
        _AWS_LOGIN,
        needs=("AWS_REGION",),
        switch="BEDROCK",
        lacks=_BEDROCK_LACKS,
    ),
    Platform(
        "mantle",
        "Amazon Bedrock (Mantle)",
        "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
        ("AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_AWS_API_KEY"),
        _AWS_LOGIN,
        needs=("AWS_REGION",),
        switch="MANTLE",
        lacks=_BEDROCK_LACKS,
    ),
    Platform(
        "vertex",
        "Google Vertex AI",
        "ANTHROPIC_VERTEX_BASE_URL",
        login=_GOOGLE_LOGIN,
        needs=("CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID"),
        switch="VERTEX",
        lacks=_VERTEX_LACKS,
    ),
    Platform(
        "foundry",
        "Microsoft Foundry",
        "ANTHROPIC_FOUNDRY_BASE_URL",
        ("ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN"),
        needs=("ANTHROPIC_FOUNDRY_RESOURCE",),
        switch="FOUNDRY",
        lacks=_NO_PARTNER_HAS,
    ),
    Platform(
        "aws",
        "Claude Platform on AWS",
        "ANTHROPIC_AWS_BASE_URL",
        ("ANTHROPIC_AWS_API_KEY",),
        _AWS_LOGIN,
        needs=("AWS_REGION", "ANTHROPIC_AWS_WORKSPACE_ID"),
        switch="ANTHROPIC_AWS",
    ),
    Platform(
        "google-cloud",
        "Claude Platform on Google Cloud",
        "ANTHROPIC_GOOGLE_CLOUD_BASE_URL",
        login=_GOOGLE_LOGIN,
        needs=("ANTHROPIC_GOOGLE_CLOUD_PROJECT", "ANTHROPIC_GOOGLE_CLOUD_WORKSPACE_ID"),
    ),
)
PLATFORMS = {each.name: each for each in (ANTHROPIC, *_CLOUDS)}


def platform_name(written: str) -> str:
    return "-".join(written.lower().replace("_", " ").split())


def switched_on(variables: Mapping[str, str]) -> Platform | None:
    """The first cloud whose Claude Code switch is on."""
    return next((each for each in _CLOUDS if each.switch and is_on(variables, f"CLAUDE_CODE_USE_{each.switch}")), None)


def is_on(variables: Mapping[str, str], name: str) -> bool:
    return variables.get(name, "").strip().lower() in ("1", "true", "yes", "on")
