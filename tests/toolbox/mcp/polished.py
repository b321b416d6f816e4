"""A server built on the SDK, which speaks both protocols: on stdio, or with `web` on a loopback port that it prints.

On the web, /mcp and /sse are open, and /private needs a token, which its own OAuth endpoints hand out.
"""

import asyncio
import socket
import sys
import warnings
from urllib.parse import urlencode

import uvicorn
from mcp import types
from mcp.server import NotificationOptions, Server
from mcp.server.sse import SseServerTransport
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

TOKEN = "sesame-0123456789"
FORM = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
names, bus = ["work", "ask", "grow", "large", "consult"], InMemorySubscriptionBus()


def saying(text):
    return types.CallToolResult(content=[types.TextContent(text=text)])


async def list_tools(context, params):
    return types.ListToolsResult(tools=[types.Tool(name=name, input_schema={"type": "object"}) for name in names])


async def call_tool(context, params):
    is_modern = context.protocol_version in MODERN_PROTOCOL_VERSIONS
    if params.name == "work":
        await context.session.report_progress(1, 4, "warming up")
        with warnings.catch_warnings(action="ignore"):  # the SDK calls logging deprecated
            await context.session.send_log_message("debug", "oiling the gears", related_request_id=context.request_id)
    elif params.name == "consult" and not params.input_responses:
        message = types.SamplingMessage(role="user", content=types.TextContent(text="Name a colour."))
        sampling = types.CreateMessageRequest(params=types.CreateMessageRequestParams(messages=[message], max_tokens=9))
        return types.InputRequiredResult(input_requests={"colour": sampling, "roots": types.ListRootsRequest()})
    elif params.name == "consult":
        answers = params.input_responses
        return saying(f"{answers['colour'].content.text} {answers['roots'].roots[0].uri}")
    elif params.name == "large":
        return saying("x" * 2**21)
    elif params.name == "grow":
        names.append(params.arguments["name"])
        await (bus.publish(ToolsListChanged()) if is_modern else context.session.send_tool_list_changed())
    elif params.name == "ask" and is_modern and not params.input_responses:
        question = types.ElicitRequest(params=types.ElicitRequestFormParams(message="Who?", requested_schema=FORM))
        return types.InputRequiredResult(input_requests={"who": question})
    elif params.name == "ask":
        answer = params.input_responses["who"] if is_modern else await context.session.elicit_form("Who?", FORM)
        return saying(f"{answer.action} {answer.content}")
    return saying("new" if is_modern else "old")


async def list_resources(context, params):
    return types.ListResourcesResult(resources=[types.Resource(uri="memo://plan", name="Plan", description="The plan")])


async def list_templates(context, params):
    template = types.ResourceTemplate(uri_template="memo://notes/{title}", name="Note")
    return types.ListResourceTemplatesResult(resource_templates=[template])


async def read_resource(context, params):
    return types.ReadResourceResult(contents=[types.TextResourceContents(uri=params.uri, text="Ship on Friday.")])


async def list_prompts(context, params):
    arguments = [types.PromptArgument(name=name, required=True) for name in ("file", "tone")]
    return types.ListPromptsResult(prompts=[types.Prompt(name="review it", description="Review", arguments=arguments)])


async def get_prompt(context, params):
    text = types.TextContent(text="Review {file} and be {tone}.".format(**params.arguments))
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=text)])


server = Server(
    "polished",
    on_list_tools=list_tools,
    on_call_tool=call_tool,
    on_list_resources=list_resources,
    on_list_resource_templates=list_templates,
    on_read_resource=read_resource,
    on_list_prompts=list_prompts,
    on_get_prompt=get_prompt,
    on_subscriptions_listen=ListenHandler(bus),
)
OPTIONS = server.create_initialization_options(NotificationOptions(tools_changed=True))


async def authorization(request):
    base, path, query = str(request.base_url).rstrip("/"), request.url.path, request.query_params
    if path.startswith("/.well-known/oauth-protected-resource"):
        return JSONResponse({"resource": f"{base}/private", "authorization_servers": [base]})
    if path == "/.well-known/oauth-authorization-server":
        endpoints = {f"{name}_endpoint": f"{base}/{name}" for name in ("authorization", "token", "registration")}
        supported = {"response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}
        return JSONResponse({"issuer": base, **endpoints, **supported})
    if path == "/registration":
        return JSONResponse({**await request.json(), "client_id": "client"}, 201)
    if path == "/authorization":
        return RedirectResponse(f"{query['redirect_uri']}?{urlencode({'code': 'code', 'state': query['state']})}")
    if path == "/token":
        return JSONResponse({"access_token": TOKEN, "token_type": "Bearer", "expires_in": 3600})
    if path == "/private":
        return Response(status_code=401, headers={"WWW-Authenticate": "Bearer"})
    return Response(status_code=405 if path == "/sse" else 404)


async def on_the_web():
    sessions, events = StreamableHTTPSessionManager(server), SseServerTransport("/messages")

    async def application(scope, receive, send):
        request = Request(scope, receive)
        path, is_known = scope["path"], request.headers.get("authorization") == f"Bearer {TOKEN}"
        if path == "/mcp" or (path == "/private" and is_known):
            await sessions.handle_request(scope, receive, send)
        elif path == "/sse" and request.method == "GET":
            async with events.connect_sse(scope, receive, send) as streams:
                await server.run(*streams, OPTIONS)
        elif path == "/messages":
            await events.handle_post_message(scope, receive, send)
        else:
            await (await authorization(request))(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    async with sessions.run():
        await uvicorn.Server(uvicorn.Config(application, lifespan="off", log_level="critical")).serve([listener])


async def on_stdio():
    async with stdio_server() as streams:
        await server.run(*streams, OPTIONS)


if __name__ == "__main__":
    asyncio.run(on_the_web() if "web" in sys.argv else on_stdio())
