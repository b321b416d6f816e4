import json
import signal
import threading

from tests.support.api import call, say, think
from tests.support.waiting import until


def last_sent(api):
    return json.dumps(api.requests[-1].messages[-1])


async def test_what_is_typed_ahead_approves_nothing(project, api, terminal):
    notes, gate = project.write("notes.txt", "old\n"), threading.Event()
    edit = call("fileedittool", file_path="notes.txt", edit_type="full", new_content="new\n")
    api.script([think("Hm."), gate, edit], [say("Refused.")], [edit], [say("Edited.")])
    terminal.open(project.workbench(yes=False))
    await terminal.after("You: ", "edit it")
    await terminal.see("Thinking: Hm.")
    terminal.type("yes\nalways")
    await terminal.see("always")
    gate.set()
    await terminal.see("  -old\n  +new")
    await terminal.after("not taken as an answer: always\nType yes", "")
    await terminal.after("Type yes", "no, not now")
    await terminal.see("Answer: Refused.\n\nYou: yes")
    assert notes.read_text() == "old\n" and "not now" in json.dumps(api.requests[1].messages)
    await terminal.after("Type yes", "always")
    await terminal.see("Answer: Edited.")
    assert await terminal.leave() == 0 and notes.read_text() == "new\n"
    assert project.workbench().shared.consents.has("tool", "fileedittool")


async def test_a_folder_is_trusted_and_its_tool_edited_reloaded_and_paused(project, api, terminal, monkeypatch):
    project.tool("mine", "return 'OLD ' + kwargs['text']", read_only=True)
    editor = project.write("editor", '#!/bin/sh\nsed s/OLD/NEW/ "$2" > draft && mv draft "$2"')
    editor.chmod(0o755)
    monkeypatch.setenv("VISUAL", str(editor))
    monkeypatch.chdir(project.dir)
    api.script([call("mine", text="theirs")], [think("So."), say("Done.")])
    bench = project.workbench(trust=False)
    bench.breakpoints.add("mine")
    terminal.open(bench)
    await terminal.after("It runs the tool file tools/mine.py\nType yes or no: ", "yes")
    await terminal.after("You: ", "/edit mine")
    await terminal.after("Loaded mine.\n\nYou: ", "go")
    await terminal.after("Type go", "edit {")
    await terminal.after("Type go", 'edit {"text": "ours"}')
    await terminal.see("NEW ours\nThinking after mine: So.\nAnswer: Done.")
    await terminal.see("You: ")
    project.tool("mine", "return 'SAVED'")
    await terminal.see("Loaded mine.")
    assert await terminal.leave() == 0


async def test_ctrl_c_cancels_the_turn_and_a_rewound_paste_is_sent_again(project, api, terminal):
    gate = threading.Event()
    api.script([say("Half"), gate], [say("Whole.")])
    terminal.open(project.workbench())
    await terminal.after("You: ", "one\ntwo")
    await terminal.see("Answer: Half")
    signal.raise_signal(signal.SIGINT)
    await terminal.after("Cancelled.\n\nYou: ", "/cost")
    await terminal.see(" + unknown")  # the API counts a reply's output only at its end
    await terminal.after("You: ", "/rewind 1")
    gate.set()
    await terminal.after("You: ", "")
    await terminal.see("Answer: Whole.")
    assert len(api.requests[-1].messages) == 1 and r"one\ntwo" in last_sent(api)
    assert await terminal.leave() == 0


async def test_a_form_checks_its_values_and_a_key_is_not_shown(project, terminal, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    fields = {"count": {"type": "integer"}, "loud": {"type": "boolean", "default": False}, "note": {"type": "string"}}
    project.tool("mine", "return kwargs", input_schema={"type": "object", "properties": fields, "required": ["count"]})
    terminal.open(project.workbench())
    await terminal.after("You: ", "/run mine")
    for count in ("many", "3"):
        for field, value in (("count: ", count), ("loud: ", ""), ("note: ", "")):
            await terminal.after(f"{field}(", value)
    await terminal.see("mine: ok")
    await terminal.after("You: ", "/login")
    assert "'many' is not of type" in terminal.text and '{"count":3,"loud":false}' in "".join(terminal.text.split())
    await terminal.after("not shown: ", "dummy-typed-key")
    await terminal.see("Saved the key")
    assert await terminal.leave() == 0
    assert "dummy-typed-key" in (project.home / ".env").read_text() and "dummy-typed-key" not in terminal.text


async def test_ctrl_c_gives_up_a_continued_line(api, project, terminal):
    api.script([say("Ok")])
    terminal.open(project.workbench())
    await terminal.after("You: ", "delete everything in \\")
    await terminal.see("... ")
    signal.raise_signal(signal.SIGINT)
    await terminal.after("leaves.\n\nYou: ", "hello")
    await terminal.see("Answer: Ok")
    assert "hello" in last_sent(api) and "delete" not in last_sent(api)


async def test_ctrl_c_leaves_while_tools_still_load(project, terminal):
    project.slow_to_load("slow")
    project.write("hold", "")
    terminal.open(project.workbench())
    await until((project.dir / "loading").exists)
    signal.raise_signal(signal.SIGINT)
    assert await terminal.task == 130
