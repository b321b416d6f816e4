"""What the user has agreed to in one folder: trust in its files, and standing permissions for tools and hosts."""

import contextlib
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from thinkchain_tui.config.files import ConfigError, lock_for, read_object, write_object

FORMAT = 1
LOCK_PATIENCE = 2.0
Kind = Literal["folder", "claim", "tool", "host"]
Grant = tuple[Kind, str]


@dataclass(frozen=True, slots=True)
class Claim:
    """Something of a folder's that would act on the user's behalf.

    One with a `detail`, such as a server's command, is asked about again whenever that changes.
    """

    summary: str
    detail: str = ""
    runs_code: bool = False
    """Trust that was only implied does not cover it."""

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.detail.encode(errors="replace")).hexdigest()[:32]


class Consents:
    """One folder's grants, as saved in permissions.json or given for this run alone."""

    def __init__(self, path: Path, folder: Path, *, trust_all: bool = False) -> None:
        self._path, self._folder, self._trust_all = path, str(folder), trust_all
        self._stored: dict[str, list[str]] = {}
        self._unsaved: dict[Grant, bool] = {}
        """What is granted or revoked for this run alone."""
        self._was_asked = False
        self.faults: list[str] = []
        self.reload()

    def reload(self) -> bool:
        """Whether the file now says something else of this folder, as after a change in another instance."""
        before = self._stored, self.faults
        try:
            self._stored, self.faults = self._read().get(self._folder, {}), []
        except ConfigError as error:
            self._stored, self.faults = {}, [str(error)]
        return before != (self._stored, self.faults)

    @property
    def trusted(self) -> bool:
        return self._trust_all or self.has("folder", "trusted")

    @property
    def is_trust_saved(self) -> bool:
        """Whether the folder is trusted beyond this run."""
        return "trusted" in self._stored.get("folder", ())

    @property
    def is_trust_explicit(self) -> bool:
        """Whether the user said so. Making a tool or saving a setting implies trust, but not in the folder's code."""
        return self._trust_all or self.is_trust_saved or (self.trusted and self._was_asked)

    def allows(self, claim: Claim) -> bool:
        if claim.runs_code:
            return self.is_trust_explicit
        return self._trust_all or (self.trusted and (not claim.detail or self.has("claim", claim.fingerprint)))

    def trust(self, claims: list[Claim], *, save: bool = True) -> None:
        grants: list[Grant] = [("claim", claim.fingerprint) for claim in claims if claim.detail]
        self._was_asked = self._was_asked or save
        self._change([("folder", "trusted"), *grants], granted=True, save=save)

    def has(self, kind: Kind, name: str) -> bool:
        return name in self._granted.get(kind, ())

    def standing(self) -> list[Grant]:
        kinds: tuple[Kind, ...] = ("folder", "tool", "host")
        return [(kind, name) for kind in kinds for name in self._granted.get(kind, ())]

    def grant(self, kind: Kind, name: str) -> None:
        self._change([(kind, name)], granted=True)

    def revoke(self, kind: Kind, name: str) -> None:
        """Trust in a folder takes with it the trust in its servers and endpoint."""
        claims: list[Grant] = [("claim", each) for each in self._granted.get("claim", ())]
        self._was_asked = self._was_asked and kind != "folder"
        self._change([(kind, name), *(claims if kind == "folder" else ())], granted=False)

    @property
    def _granted(self) -> dict[str, list[str]]:
        return _changed(self._stored, self._unsaved)

    def _change(self, items: list[Grant], *, granted: bool, save: bool = True) -> None:
        changes = dict.fromkeys(items, granted)
        self._unsaved |= changes
        if save:
            with _locked(self._path):
                folders = self._read()  # another instance may have written since
                folders[self._folder] = _changed(folders.get(self._folder, {}), changes)
                write_object(self._path, {"format": FORMAT, "folders": folders})
            self._stored = _changed(self._stored, changes)
            self._unsaved = {item: state for item, state in self._unsaved.items() if item not in changes}

    def _read(self) -> dict[str, dict[str, list[str]]]:
        stored = read_object(self._path)
        if stored.get("format", FORMAT) != FORMAT:
            raise ConfigError(f"{self._path} has format {stored['format']}; this version reads {FORMAT}.")
        folders = stored.get("folders", {})
        if not isinstance(folders, dict) or not all(
            isinstance(kinds, dict) and all(isinstance(names, list) for names in kinds.values())
            for kinds in folders.values()
        ):
            raise ConfigError(f"{self._path} is damaged. Fix or delete it.")
        return folders


def _changed(consents: dict[str, list[str]], changes: dict[Grant, bool]) -> dict[str, list[str]]:
    consents = dict(consents)
    for (kind, name), granted in changes.items():
        others = [each for each in consents.get(kind, []) if each != name]
        consents[kind] = [*others, name] if granted else others
    return consents


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[None]:
    try:
        with lock_for(path, LOCK_PATIENCE):
            yield
    except OSError as error:  # a timeout is one
        raise ConfigError(f"Cannot write {path}: {error.strerror or 'another thinkchain-tui holds it'}.") from error
