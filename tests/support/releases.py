"""Puts the files that an earlier release stored into a test's project and home."""

import hashlib
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures"


def restore(project, release, *paths):
    """In the stored files, /project stands for the working folder, and PROJECT for its digest."""
    renamed = {"dot-env": ".env", "PROJECT": hashlib.sha256(bytes(project.paths.project)).hexdigest()[:16]}
    for path in filter(Path.is_file, paths):
        # Some names are disguised, so that Git and the linters leave those files alone.
        parts = [renamed.get(part, part).replace(".py.txt", ".py") for part in path.relative_to(release).parts]
        content = path.read_bytes().replace(b'"/project', b'"%s' % project.paths.project)
        project.write(project.home.parent.joinpath(*parts), content)
