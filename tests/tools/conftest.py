"""Runs a built-in tool in this process, on real files and loopback servers, with the app's side recorded."""

import importlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import jsonschema
import pytest

from thinkchain_tui.toolkit import BaseTool, Context, ToolError, current_context


class Bench(Context):
    def __init__(self, folder):
        self.folder = folder
        self.requests = []
        self.answers = {}
        """By method: a function of the request's arguments."""

    def request(self, method, **arguments):
        self.requests.append((method, arguments))
        return self.answers.get(method, lambda **_: None)(**arguments)

    def refuse(self, method, ending=""):
        def answer(**arguments):
            subject = next(iter(arguments.values()))
            if subject.endswith(ending):
                raise ToolError(f"The user refused {subject}.")

        self.answers[method] = answer

    def asked(self, method):
        """The subject of each such request, with paths made relative."""
        subjects = [next(iter(arguments.values())) for name, arguments in self.requests if name == method]
        return [subject.removeprefix(f"{self.folder}/") for subject in subjects]

    def write(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def tool(self, name):
        members = vars(importlib.import_module(f"tools.{name}")).values()
        (found,) = (kind for kind in members if isinstance(kind, type) and BaseTool in kind.__bases__)
        return found()

    def call(self, name, /, **arguments):
        """The result as the model reads it. `self.view` is then what the user sees."""
        tool = self.tool(name)
        jsonschema.validate(arguments, tool.input_schema)
        json.dumps(tool.render(arguments, None))
        token = current_context.set(self)
        try:
            result = tool.execute(**arguments)
        finally:
            current_context.reset(token)
        self.view = json.loads(json.dumps(tool.render(arguments, result)))
        return str(result)

    def error(self, name, /, **arguments):
        with pytest.raises(ToolError) as raised:
            self.call(name, **arguments)
        return str(raised.value)

    def preview(self, name, /, **arguments):
        return "\n".join(block["text"] for block in self.tool(name).preview(arguments))


@pytest.fixture
def bench(tmp_path, monkeypatch):
    folder = Path(tmp_path / "bench").resolve()
    folder.mkdir()
    monkeypatch.chdir(folder)
    return Bench(folder)


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Page)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages = {}
        self.visits = []
        self.closing = threading.Event()

    def serve(self, path, body=b"", status=200, **headers):
        """`body` is bytes, text, or an iterator of chunks. The path "*" answers for all others."""
        self.pages[path] = (status, headers, body.encode() if isinstance(body, str) else body)
        return self.url + path


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.visits.append((self.path, self.headers))
        status, headers, body = self.server.pages.get(self.path) or self.server.pages.get("*") or (404, {}, b"")
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        try:
            for chunk in [body] if isinstance(body, bytes) else body:
                self.wfile.write(chunk)
        except ConnectionError:
            pass

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
