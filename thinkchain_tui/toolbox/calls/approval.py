"""What needs the user's word, and what they have already agreed to."""

import asyncio
import fnmatch
from collections.abc import Callable
from pathlib import Path

from thinkchain_tui.config.consents import Consents, Grant
from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.events import Alert, Emit
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.user_prompts import Question, UserPrompts

SECRET_FILES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "id_rsa", "id_ecdsa", "id_ed25519", "credentials", "credentials.*"),
    *("secrets.*", "mcp_config.json"),
)
SAMPLES = (".example", ".sample", ".template", ".py", ".md")
SECRET_FOLDERS = {".ssh", ".aws", ".gnupg", ".kube", ".docker"}
CODE_FOLDERS = {".git", ".venv", "site-packages"}
SECRET, OUTSIDE = "may hold secrets", "is outside the working folder"


class Denied(UserError):
    pass


class Approvals:
    def __init__(
        self,
        paths: Paths,
        consents: Consents,
        person: Callable[[], UserPrompts],
        emit: Emit,
        imported: Callable[[], set[str]],
        *,
        approve_all: bool,
    ) -> None:
        self._paths, self._consents, self._person, self._emit = paths, consents, person, emit
        self._imported, self._approve_all = imported, approve_all
        self._asking = asyncio.Lock()

    def is_settled(self, standing: Grant | None = None) -> bool:
        return self._approve_all or bool(standing and self._consents.has(*standing))

    async def require(self, question: Question, standing: Grant | None = None) -> None:
        """Raises Denied, with words for the model, unless the user agrees. One question is open at a time."""
        async with self._asking:
            if self.is_settled(standing):
                return
            verdict = await self._person().approve(question)
            if not verdict.allowed:
                raise Denied(f"The user denied this. {verdict.reason}".strip())
            if verdict.always and standing:
                try:
                    self._consents.grant(*standing)
                except ConfigError as error:
                    self._emit(Alert("warning", f"{error} The permission holds for this run only."))

    def read_risk(self, path: Path) -> str:
        """Why reading this needs asking, or nothing."""
        target = path.resolve()
        if any(map(self._is_secret, (path, target))):
            return SECRET
        return "" if target.is_relative_to(self._paths.project) else OUTSIDE

    def write_risk(self, path: Path) -> str:
        """Why no standing permission covers writing this, or nothing."""
        target = path.resolve()
        watched = [*self._paths.layers("tools").values(), self._paths.project / "mcp_config.json"]
        linked = [file for folder in watched for file in folder.glob("*.py") if file.is_symlink()]
        # Without regard to case, as on macOS.
        runs = any(_folded(target).is_relative_to(_folded(place.resolve())) for place in (*watched, *linked))
        modules = {name.lower() for name in self._imported()}
        runs |= target.suffix == ".py" and self._inner_parts(target)[0].removesuffix(".py") in modules
        if runs or CODE_FOLDERS.intersection(self._inner_parts(target)):
            return "would be run as code"
        return self.read_risk(path)

    def _is_secret(self, path: Path) -> bool:
        name = path.name.lower()
        named = any(fnmatch.fnmatch(name, pattern) for pattern in SECRET_FILES) and not name.endswith(SAMPLES)
        homes = (self._paths.config, self._paths.state, self._paths.cache)
        ours = any(path.is_relative_to(home) and not self._paths.project.is_relative_to(home) for home in homes)
        return named or ours or bool(SECRET_FOLDERS.intersection(self._inner_parts(path)))

    def _inner_parts(self, path: Path) -> tuple[str, ...]:
        project = self._paths.project
        return _folded(path.relative_to(project) if path.is_relative_to(project) else path).parts


def _folded(path: Path) -> Path:
    return Path(str(path).lower())
