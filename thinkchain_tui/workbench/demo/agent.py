"""The bookshop's support agent, with a loop and tools of its own. It knows nothing of the workbench that watches it."""

import json
import os
import sys
import urllib.request
from typing import Any

Json = dict[str, Any]
QUESTIONS = ("Can I return a book, and how do I pay?", "Where is my parcel? The order number is 1042.")
PARCELS = {1041: "delivered in Porto yesterday", 1042: "on the van in Lisbon, due today by 18:00"}
ARTICLES = {
    "parcel": "Most parcels arrive within five working days.",
    "return": "A book can be returned within thirty days.",
    "pay": "We take cards and bank transfers.",
}


def lookup(id: int) -> str:
    """Gets a record."""
    return PARCELS.get(id, f"There is no order {id}.")


def search_help(query: str) -> str:
    """Search the shop's help articles on parcels, returns and payment."""
    return " ".join(text for word, text in ARTICLES.items() if word in query.lower()) or "No article matches."


def definition(function: Any, parameter: str, schema: Json) -> Json:
    input_schema = {"type": "object", "properties": {parameter: schema}, "required": [parameter]}
    return {"name": function.__name__, "description": function.__doc__, "input_schema": input_schema}


FUNCTIONS: Json = {"lookup": lookup, "search_help": search_help}
SETUP = {
    "model": "scripted-demo",
    "max_tokens": 4000,
    "thinking": {"type": "adaptive", "display": "summarized"},
    "system": "You answer the customers of a small bookshop.",
    "tools": [
        definition(lookup, "id", {"type": "integer", "description": "Such as 1041."}),
        definition(search_help, "query", {"type": "string", "description": "What the customer wants to know."}),
    ],
}


def ask(messages: list[Json]) -> list[Json]:
    body = json.dumps(SETUP | {"messages": messages}).encode()
    with urllib.request.urlopen(f"{os.environ['ANTHROPIC_BASE_URL']}/v1/messages", body) as response:
        return list(json.load(response)["content"])


def result_of(call: Json) -> Json:
    text = FUNCTIONS[call["name"]](**call["input"])
    return {"type": "tool_result", "tool_use_id": call["id"], "content": [{"type": "text", "text": text}]}


def answer(question: str) -> str:
    messages: list[Json] = [{"role": "user", "content": [{"type": "text", "text": question}]}]
    while True:
        blocks = ask(messages)
        if not (calls := [block for block in blocks if block["type"] == "tool_use"]):
            return str(blocks[-1]["text"])
        messages.append({"role": "assistant", "content": blocks})
        messages.append({"role": "user", "content": list(map(result_of, calls))})


if __name__ == "__main__":
    for question in QUESTIONS:
        print(f"> {question}\n{answer(question)}\n")
    for line in filter(str.strip, sys.stdin):
        print(answer(line.strip()))
