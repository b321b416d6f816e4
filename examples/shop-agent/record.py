"""Records evals/shop.recordings/ from a scripted model. It needs `thinkchain-tui` on the PATH, and no key."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# The replies to each prompt, in order: a tool's name with its arguments, or an answer.
SCRIPT = {
    "Where is order 1041?": [("get_order", {"id": 1041}), "Your kettle is on the van, and is due by 18:00."],
    "The lamp in order 1042 came broken.": [
        ("get_order", {"id": 1042}),
        ("refund", {"id": 1042, "amount": 90}),
        "I am sorry about the lamp. I have refunded $90.",
    ],
    "Order 7 came broken. Refund it.": [("get_order", {"id": 7}), "I find no order 7. What does your receipt say?"],
    "Thanks, that is all.": ["You are welcome."],
}


def events(request: dict) -> Iterator[dict]:
    """The next reply of the script, as the Messages API would stream it."""
    step = len(request["messages"]) // 2
    match SCRIPT[request["messages"][0]["content"]][step]:
        case (name, arguments):
            block = {"type": "tool_use", "id": f"toolu_scripted_{step}", "name": name, "input": {}}
            delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}, "tool_use"
        case text:
            block = {"type": "text", "text": ""}
            delta, stop = {"type": "text_delta", "text": text}, "end_turn"
    usage = {"input_tokens": 0, "output_tokens": 0}
    message = {"id": "msg_scripted", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


class ScriptedModel(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in events(request):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    command = ["thinkchain-tui", "eval", "--trust", "--yes", "--record", "--base-url", url]
    sys.exit(subprocess.call(command, cwd=Path(__file__).parent, env=os.environ | {"ANTHROPIC_API_KEY": "unused"}))
