"""Reads the places that a project file names, such as `shop/tools.py` or `shop.agent:TOOLS`."""

import dataclasses
from pathlib import Path

from thinkchain_tui.config.paths import written_path
from thinkchain_tui.config.settings import DispatchedSource
from thinkchain_tui.toolbox.processes.snapshot import EntryPoint
from thinkchain_tui.toolbox.sources.import_graph import ImportGraph, module_of, project_roots
from thinkchain_tui.toolbox.sources.outlines import outline
from thinkchain_tui.worker.shapes import LIBRARIES


class EntryReader:
    """Makes entries, and adds the files behind them to a graph."""

    def __init__(self, project: Path, graph: ImportGraph) -> None:
        self._project, self._graph = project, graph

    def source(self, written: str | DispatchedSource) -> EntryPoint:
        if not isinstance(written, str):
            return dataclasses.replace(self.source(written.definitions), call=self.source(written.call))
        place, _, attribute = (part.strip() for part in written.partition(":"))
        if place.endswith(".py") or not all(map(str.isidentifier, place.split("."))):
            entry = self.file(place)
        else:
            entry = EntryPoint(place, place, str(self._graph.add_module(place) or ""))
        library = library_in(self._graph.sources.get(Path(entry.path), b""))
        return dataclasses.replace(entry, label=written, attribute=attribute, library=library)

    def context(self, written: str) -> EntryPoint:
        return dataclasses.replace(self.source(written), label="context", is_context=True)

    def file(self, place: str) -> EntryPoint:
        path = written_path(self._project, place)
        path = path / "__init__.py" if path.is_dir() else path
        module, base = module_of(path, project_roots(self._project))
        self._graph.roots.extend({base} - {*self._graph.roots})
        if "." in module:
            self._graph.add_module(module.rpartition(".")[0])
        self._graph.add_file(path)
        return EntryPoint(place, module, str(path))


def library_in(source: bytes) -> str:
    """The library to which a file would hand its plain functions, if any."""
    packages = {each.module.partition(".")[0] for each in outline(source).imports if not each.level}
    if b"beta_tool" not in source and b"beta_async_tool" not in source:  # the rest of that package takes no function
        packages.discard("anthropic")
    return next((name for name, library in LIBRARIES.items() if name in packages and library.decorate), "")
