"""What the user has agreed to in one folder: trust in its files, and standing permissions for tools and hosts."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from thinkchain_tui.config.files import ConfigError, read_object, write_object

FORMAT = 1
Kind = Literal["folder", "claim", "tool", "host"]


@dataclass(frozen=True, slots=True)
class Claim:
    """Something of a folder's that would act on the user's behalf.

    One with a `detail`, such as a server's command, is asked about again whenever that changes.
    """

    summary: str
    detail: str = ""

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.detail.encode(errors="replace")).hexdigest()[:32]


class Consents:
    def __init__(self, path: Path, folder: Path, *, trust_all: bool = False) -> None:
        self._path, self._folder, self._trust_all = path, str(folder), trust_all
        self._granted: dict[str, list[str]] = {}
        self.faults: list[str] = []
        try:
            self._granted = self._read().get(self._folder, {})
        except ConfigError as error:
            self.faults.append(str(error))

    @property
    def trusted(self) -> bool:
        return self._trust_all or self.has("folder", "trusted")

    def allows(self, claim: Claim) -> bool:
        return self._trust_all or (self.trusted and (not claim.detail or self.has("claim", claim.fingerprint)))

    def trust(self, claims: list[Claim], *, save: bool = True) -> None:
        grants: list[tuple[Kind, str]] = [("claim", claim.fingerprint) for claim in claims if claim.detail]
        self._change([("folder", "trusted"), *grants], granted=True, save=save)

    def has(self, kind: Kind, name: str) -> bool:
        return name in self._granted.get(kind, ())

    def standing(self) -> list[tuple[Kind, str]]:
        kinds: tuple[Kind, ...] = ("folder", "tool", "host")
        return [(kind, name) for kind in kinds for name in self._granted.get(kind, ())]

    def grant(self, kind: Kind, name: str) -> None:
        self._change([(kind, name)], granted=True)

    def revoke(self, kind: Kind, name: str) -> None:
        """Trust in a folder takes with it the trust in its servers and endpoint."""
        claims: list[tuple[Kind, str]] = [("claim", each) for each in self._granted.get("claim", ())]
        self._change([(kind, name), *(claims if kind == "folder" else ())], granted=False)

    def _change(self, items: list[tuple[Kind, str]], *, granted: bool, save: bool = True) -> None:
        def apply(consents: dict[str, list[str]]) -> None:
            for kind, name in items:
                others = [each for each in consents.get(kind, []) if each != name]
                consents[kind] = [*others, name] if granted else others

        apply(self._granted)
        if save:
            folders = self._read()  # another instance may have written since
            apply(folders.setdefault(self._folder, {}))
            write_object(self._path, {"format": FORMAT, "folders": folders})

    def _read(self) -> dict[str, dict[str, list[str]]]:
        stored = read_object(self._path)
        if stored.get("format", FORMAT) != FORMAT:
            raise ConfigError(f"{self._path} has format {stored['format']}; this version reads {FORMAT}.")
        folders = stored.get("folders", {})
        if not isinstance(folders, dict) or not all(
            isinstance(kinds, dict) and all(isinstance(names, list) for names in kinds.values())
            for kinds in folders.values()
        ):
            raise ConfigError(f"{self._path} is damaged. Mend or delete it.")
        return folders
