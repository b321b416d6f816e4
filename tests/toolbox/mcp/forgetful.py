"""A streamable HTTP server in a thread, which can forget its sessions or drop a connection. Its tool counts calls."""

import contextlib
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *details):
        pass

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))
        session = self.headers.get("mcp-session-id")
        if message["method"] == "initialize":
            self.server.sessions.add(session := os.urandom(8).hex())
            self.answer(message, HELLO, session)
        elif session not in self.server.sessions:
            self.send_error(404 if session else 400)
        elif message["method"] != "tools/call":
            self.answer(message, {"tools": [{"name": "count", "inputSchema": {"type": "object"}}]}, session)
        else:
            self.server.calls += 1
            if not message["params"]["arguments"].get("drop"):
                self.answer(message, {"content": [{"type": "text", "text": str(self.server.calls)}]}, session)

    def answer(self, message, result, session):
        self.send_response(200 if "id" in message else 202)
        self.send_header("content-type", "application/json")
        self.send_header("mcp-session-id", session)
        self.end_headers()
        if "id" in message:
            self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}).encode())


@contextlib.contextmanager
def forgetful_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.sessions, server.calls, server.url = set(), 0, f"http://127.0.0.1:{server.server_port}/mcp"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
