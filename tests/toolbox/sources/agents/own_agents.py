"""Runs each library's own agent against the endpoint in ANTHROPIC_BASE_URL, in the order of the arguments."""

import asyncio
import json
import sys

import agents
import anthropic
import httpx2
import mcp
import openai
import shop
import with_anthropic
import with_langchain
import with_mcp
import with_openai_agents
import with_pydantic_ai
from anthropic.lib.tools.mcp import async_mcp_tool

MODEL = "claude-sonnet-5"
client = anthropic.AsyncAnthropic()


async def run_pydantic_ai():
    await with_pydantic_ai.agent.run("go", deps=shop.make())


async def run_langchain():
    await with_langchain.agent.ainvoke({"messages": ["go"]}, context=shop.make())


async def run_anthropic():
    runner = anthropic.Anthropic().beta.messages.tool_runner
    runner(model=MODEL, max_tokens=999, tools=with_anthropic.TOOLS, messages=[user("go")], thread=False).until_done()


async def run_mcp():
    """These libraries have no agent that runs in Python, so Anthropic's runner calls them through the mcp client."""
    async with (
        mcp.Client(with_mcp.official) as official,
        mcp.Client(with_mcp.fast._mcp_server) as fast,
        mcp.Client(with_mcp.gifts["instance"]) as gifts,
    ):
        tools = [
            async_mcp_tool(tool, each) for each in (official, fast, gifts) for tool in (await each.list_tools()).tools
        ]
        await client.beta.messages.tool_runner(
            model=MODEL, max_tokens=999, tools=tools, messages=[user("go")], thread=False
        ).until_done()


async def run_openai_agents():
    http = httpx2.AsyncClient(transport=httpx2.MockTransport(gateway))
    model = agents.OpenAIChatCompletionsModel(
        MODEL, openai.AsyncOpenAI(api_key="dummy", base_url="http://gateway.invalid", http_client=http)
    )
    config = agents.RunConfig(model=model, tracing_disabled=True)
    await agents.Runner.run(with_openai_agents.agent, "go", context=shop.make(), run_config=config)


async def gateway(request):
    """Passes a Chat Completions request on to the Messages API, and renames its fields and no more."""
    body, messages = json.loads(request.content), [user("go")]
    tools = [dict(each["function"]) for each in body["tools"]]
    for tool in tools:
        tool["input_schema"] = tool.pop("parameters")
    if answers := body["messages"][2:]:
        calls = [(each["id"], each["function"]) for each in body["messages"][1]["tool_calls"]]
        uses = [
            {"type": "tool_use", "id": id, "name": call["name"], "input": json.loads(call["arguments"])}
            for id, call in calls
        ]
        results = [
            {"type": "tool_result", "tool_use_id": each["tool_call_id"], "content": each["content"]} for each in answers
        ]
        messages += [{"role": "assistant", "content": uses}, user(results)]
    reply = await client.messages.create(model=MODEL, max_tokens=999, tools=tools, messages=messages)
    made = [
        {"id": use.id, "type": "function", "function": {"name": use.name, "arguments": json.dumps(use.input)}}
        for use in reply.content
        if use.type == "tool_use"
    ]
    message = {"role": "assistant", "content": None if made else "Done.", "tool_calls": made}
    return httpx2.Response(
        200, json={"id": "1", "choices": [{"index": 0, "finish_reason": "stop", "message": message}]}
    )


def user(content):
    return {"role": "user", "content": content}


async def main():
    for library in sys.argv[1:]:
        await globals()[f"run_{library}"]()


asyncio.run(main())
