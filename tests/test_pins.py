"""The file of exact versions stays in step with pyproject.toml. `make pins` renews it."""

import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.libraries import PINS, ROOT


def test_every_dependency_is_pinned_within_its_range_and_no_pin_names_a_host():
    pins = list(map(Requirement, PINS.read_text().splitlines()))
    assert all(not pin.url and [each.operator for each in pin.specifier] == ["=="] for pin in pins)
    versions = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}

    written = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project = written["project"]
    lists = [project["dependencies"], written["build-system"]["requires"]]
    lists += [*project["optional-dependencies"].values(), *written["dependency-groups"].values()]
    for wanted in (Requirement(line) for lines in lists for line in lines):
        assert (version := versions.get(canonicalize_name(wanted.name))), f"{wanted}: run make pins"
        assert version in wanted.specifier, f"{wanted}: run make pins"
