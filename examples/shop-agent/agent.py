"""The shop's support agent: a loop over the Messages API. It knows nothing of thinkchain-tui."""

import json
import os
import sys
import urllib.request

import shop

MODEL = "claude-sonnet-5-6"
SYSTEM = "You answer a shop's customers, briefly. Refund in full what arrived broken, and nothing else."
FUNCTIONS = {"get_order": shop.get_order, "refund": shop.refund}


def ask(messages: list[dict]) -> list[dict]:
    base_url = os.environ.get("ANTHROPIC_BASE_URL", "https://api.anthropic.com")
    body = {"model": MODEL, "max_tokens": 4000, "system": SYSTEM, "tools": shop.TOOLS, "messages": messages}
    headers = {
        "x-api-key": os.environ["ANTHROPIC_API_KEY"],
        "anthropic-version": "2023-06-01",
        "content-type": "application/json",
    }
    request = urllib.request.Request(f"{base_url}/v1/messages", json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request) as response:
        return json.load(response)["content"]


def result_of(call: dict) -> dict:
    result = {"type": "tool_result", "tool_use_id": call["id"]}
    try:
        return result | {"content": json.dumps(FUNCTIONS[call["name"]](**call["input"]))}
    except ValueError as error:
        return result | {"content": str(error), "is_error": True}


def answer(question: str) -> str:
    messages = [{"role": "user", "content": question}]
    while True:
        blocks = ask(messages)
        calls = [block for block in blocks if block["type"] == "tool_use"]
        if not calls:
            return "".join(block["text"] for block in blocks if block["type"] == "text")
        messages.append({"role": "assistant", "content": blocks})
        messages.append({"role": "user", "content": [result_of(call) for call in calls]})


if __name__ == "__main__":
    print(answer(" ".join(sys.argv[1:])))
