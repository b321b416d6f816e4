"""An agent with a loop of its own, as a program and as a function, on the standard library alone."""

MODEL = "claude-sonnet-5"
AGENT = f'''\
import json, os, sys, urllib.request

TOOLS = [{{
    "name": "refund",
    "description": "Gives money back.",
    "input_schema": {{"type": "object", "properties": {{"id": {{"type": "integer"}}}}}},
}}]
history = []

def refund(id):
    with open("ledger", "a") as ledger:
        ledger.write("refund\\n")
    return f"refunded {{id}}"

def ask(messages, **more):
    body = json.dumps({{"model": "{MODEL}", "max_tokens": 999, "messages": messages, **more}}).encode()
    headers = {{"x-api-key": os.environ["ANTHROPIC_API_KEY"], "content-type": "application/json"}}
    request = urllib.request.Request(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", body, headers)
    return json.load(urllib.request.urlopen(request))["content"]

def answer(prompt):
    history.append({{"role": "user", "content": prompt}})
    while True:
        history.append({{"role": "assistant", "content": ask(history, system="RULES", tools=TOOLS)}})
        if (last := history[-1]["content"][-1])["type"] != "tool_use":
            return last["text"]
        result = {{"type": "tool_result", "tool_use_id": last["id"], "content": refund(**last["input"])}}
        history.append({{"role": "user", "content": [result]}})

if __name__ == "__main__":
    print(answer(sys.argv[1] if sys.argv[1:] else input()))
'''
