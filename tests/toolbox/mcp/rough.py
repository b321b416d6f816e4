"""A server on the old protocol, written by hand so that it starts at once and can break every rule.

Its arguments name its vices.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

VICES = sys.argv[1:]
TEXT = {"type": "string"}
PLAIN = {"type": "object", "properties": {"text": TEXT}}
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg=="  # one pixel
SCHEMAS = {
    **dict.fromkeys(("echo", "whoami", "die", "hang", "refuse", "garble", "everything", "counted", "ask"), PLAIN),
    **dict.fromkeys(("a.b", "a_b", "find files", "x" * 140), PLAIN),
}
ODD_SCHEMAS = {
    "either": {"anyOf": [{"properties": {"id": TEXT}, "required": ["id"]}, {"$ref": "#/$defs/byName"}]}
    | {"$defs": {"byName": {"properties": {"name": TEXT}, "required": ["name"]}}},
    "bracketed": {"type": "object", "properties": {"ids[]": {"type": "array"}}, "required": ["ids[]"]},
    "hopeless": {"type": "object", "properties": {"when": {"type": "datetime"}}},
}
BOOKS = {"type": "object", "properties": {"books": {"type": "array", "items": TEXT}}, "required": ["books"]}
AUTHORS_TOOLS = [
    {"name": "relay", "inputSchema": {"type": "object"}},
    {"name": "chatty", "inputSchema": {"type": "object"}},
    {
        "name": "shelf",
        "inputSchema": {"type": "object"},
        "outputSchema": BOOKS,
        "annotations": {"openWorldHint": False},
    },
]
PROBE_NOISE = """Ready for orders.
WARNING:root:Failed to validate request: 2 validation errors for ClientRequest
PingRequest.method
  Input should be 'ping' [type=literal_error, input_value='server/discover', input_type=str]
    For further information visit https://errors.pydantic.dev/2.14/v/literal_error
InitializeRequest.params.capabilities
  Field required [type=missing, input_value={}, input_type=dict]
Still ready."""
RESULTS = {
    "garble": {"content": "not a list"},
    "counted": {"content": [], "structuredContent": {"count": 3}},
    "everything": {
        "content": [
            {"type": "text", "text": "words"},
            {"type": "image", "data": PNG, "mimeType": "image/jpeg"},
            {"type": "audio", "data": PNG, "mimeType": "audio/wav"},
            {"type": "resource", "resource": {"uri": "memo://1", "text": "remember"}},
            {"type": "resource_link", "uri": "memo://2", "name": "Second"},
        ]
    },
}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def saying(value):
    return {"content": [{"type": "text", "text": json.dumps(value)}]}


def list_tools(cursor):
    schemas = SCHEMAS | (ODD_SCHEMAS if "odd" in VICES else {})
    hints = {"readOnlyHint": True}
    tools = [{"name": k, "description": f"<{k}>", "inputSchema": v, "annotations": hints} for k, v in schemas.items()]
    tools += AUTHORS_TOOLS if "author" in VICES else []
    tools += (
        [{"name": "slow", "inputSchema": PLAIN, "execution": {"taskSupport": "required"}}] if "task" in VICES else []
    )
    if "one-page" in VICES:
        return {"tools": tools, "nextCursor": ""}
    second = "" if "empty-cursor" in VICES else "rest"
    return {"tools": tools[5:] if cursor == second else tools[:5], "nextCursor": second}


def call_tool(number, name, arguments):
    if name == "die":
        print("Fatal: out of cheese", file=sys.stderr, flush=True)
        os._exit(3)
    elif name == "hang":
        print("hanging", file=sys.stderr, flush=True)
    elif name == "refuse":
        send(id=number, error={"code": -32602, "message": "No such customer"})
    elif name == "ask":
        send(id="question", method="elicitation/create", params={"message": "Who?", "requestedSchema": PLAIN})
    elif name == "relay":  # the arguments are a request to the client, and its response is the result
        send(id=f"for {number}", **arguments)
    elif name == "chatty":
        print("." * arguments.get("dots", 0), "looked up", os.environ.get("SHOP_TOKEN"), file=sys.stderr, flush=True)
        if log_level:
            send(method="notifications/message", params={"level": log_level, "data": {"rows": 2}})
        send(id=number, result=saying("done"))
    elif name == "shelf":
        send(id=number, result={"content": [{"type": "text", "text": "Found some."}], **arguments})
    elif name == "whoami":
        facts = {"pid": os.getpid(), "child": child and child.pid, "cwd": str(Path.cwd()), "env": dict(os.environ)}
        send(id=number, result=saying(facts | {"argv": VICES}))
    else:
        send(id=number, result=RESULTS.get(name) or saying([name, arguments]))


child = log_level = None
while Path("hold").exists():
    time.sleep(0.01)
if "stubborn" in VICES:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen(["sleep", "600"])
if "noisy" in VICES:
    print("Welcome! \x1b[2J", flush=True)
    print("chatter\n" * 200_000, file=sys.stderr, flush=True)
if "crash" in VICES:
    sys.exit(f"Error: the token {os.environ['SHOP_TOKEN']} has expired\n    at main (index.js:1)\nNode.js v20")

for line in sys.stdin:
    message = json.loads(line)
    method, params = message.get("method"), message.get("params") or {}
    if "mute" in VICES:
        continue
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "rough", "version": "1"}}
        if "author" in VICES:
            about |= {"capabilities": {"tools": {}, "logging": {}}, "instructions": "List the shelves first."}
        send(id=message["id"], result={"protocolVersion": "2025-06-18", **about})
    elif method == "logging/setLevel":
        log_level = params["level"]
        send(id=message["id"], result={})
    elif str(message.get("id")).startswith("for "):
        send(id=int(message["id"][4:]), result=saying(message.get("result") or message["error"]))
    elif method == "tools/list":
        send(id=message["id"], result=list_tools(params.get("cursor")))
    elif method == "tools/call":
        call_tool(message["id"], params["name"], params.get("arguments"))
    elif method == "notifications/cancelled":
        print("cancelled", file=sys.stderr, flush=True)
    elif method == "server/discover" and "touchy" in VICES:
        sys.exit("expected initialize")
    elif method == "server/discover" and "fussy" in VICES:
        print(PROBE_NOISE, file=sys.stderr, flush=True)
        send(id=message["id"], error={"code": -32602, "message": "Invalid request parameters"})
    elif method and "id" in message:
        send(id=message["id"], error={"code": -32601, "message": "Method not found"})
if "stubborn" in VICES:
    time.sleep(600)
