"""What the stand-in API says. A prompt "scene KIND SCALE" picks the reply."""

import random
from multiprocessing.connection import Connection
from threading import Event

from tests.support.api import Api, Reply, call, reply_events, say, think
from tests.support.rules import Request, text_of

END = "Ѫ"
WORDS = "the worker reads each file and builds a small index of names so later calls reuse cached results"


def markdown(size: int) -> str:
    """Headings, prose, lists, code and some tables."""
    choose, text = random.Random(0), ""

    def words(count: int) -> str:
        return " ".join(choose.choices(WORDS.split(), k=count))

    while len(text) < size:
        text += f"## {words(4)}\n\n{words(25)} **{words(2)}** {words(15)} `call()` {words(20)}.\n\n"
        text += "".join(f"- {words(6)} *{words(1)}* {words(5)}\n" for _ in range(4))
        text += (
            "\n```python\n" + "".join(f"v{n} = load(items[{n}], '{words(1)}') + {n}\n" for n in range(9)) + "```\n\n"
        )
        if choose.random() < 0.15:
            text += "| name | note |\n|---|---|\n" + "".join(f"| {words(2)} | {words(4)} |\n" for _ in range(6)) + "\n"
        text += words(30) + ".\n\n"
    return text


def reply_to(request: Request) -> Reply:
    newest_first = reversed(list(enumerate(request.messages)))
    position, prompt = next((index, text) for index, each in newest_first if "scene " in (text := text_of(each)))
    kind, scale = prompt.rpartition("scene ")[2].split()[:2]
    steps, size = (len(request.messages) - position) // 2, int(scale)
    if kind == "burst":
        return Reply([say(markdown(60_000) + END)], chunk=5)
    if kind == "paced":
        return Reply([say(markdown(10_000) + END)], chunk=5, delay=1 / 200)
    if kind == "fence":
        code = "value = load(items[0], 'name') + 1  # and a comment to fill up\n" * (size * 60_000 // 62)
        return Reply([say(f"```python\n{code}```\n\n{END}")], chunk=20)
    if kind == "argument" and not steps:
        return Reply([call("measure", text="some words to fill\n" * (size * 10_000))], chunk=50)
    if kind == "steps" and steps < size * 50 - 1:
        return Reply([think("One more call."), call("measure", text=str(steps))])
    if kind == "refund" and steps < 2:
        return Reply([call(("get_order", "refund")[steps], id=size)])
    if kind == "ponder":
        action = call(("get_order", "refund")[steps], id=size) if steps < 2 else say(END)
        return Reply([think(f"{WORDS} " * (1 + size % 3)), action], chunk=5, delay=1 / 50)
    return Reply([say(END)])


class UncheckedApi(Api):
    """Checking and signing a whole history takes time that would count as the app's, so it does neither."""

    serves_whole_messages = True  # for the peers, which do not stream

    def answer(self, request: Request) -> object:
        return reply_events(Request(request.body | {"messages": []}, request.betas), reply_to(request))


def serve(address: Connection) -> None:
    address.send(UncheckedApi().url)
    Event().wait(3600)
