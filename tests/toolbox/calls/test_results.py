import asyncio
import base64
import io
import random
import struct
import threading

import pytest
from PIL import Image, ImageOps

from tests.support.api import call, say
from tests.support.images import pdf, picture
from tests.support.reading import records, words
from tests.support.rules import Refusal, text_of
from tests.support.waiting import alive, until
from thinkchain_tui.core.journal.records import Result
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.calls import media
from thinkchain_tui.toolbox.calls.results import TEXT_LIMIT, admit
from thinkchain_tui.workbench.attachments import attach

PNG = base64.b64encode(picture()).decode()
EVALUATE = "return eval(kwargs['text'])"


def image(data, media_type="image/jpeg"):
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


async def test_whatever_a_tool_returns_the_api_accepts(api, project):
    project.tool("give", EVALUATE)
    expected = {
        "''": "(no output)",
        "None": "null",
        "b'caf\\xe9'": "caf\ufffd",
        "'\\udc80'": "\ufffd",
        "{(1, 2): 3}": "{(1, 2): 3}",
        "[{'type': 'text', 'text': ' '}]": "(no output)",
        repr([image("bm90IGFuIGltYWdl")]): "[A file was left out: it is not a JPEG, PNG, GIF, WebP or PDF.]",
        repr([say("A chart."), image(PNG)]): "A chart.",
    }
    api.script([call("give", text=expression) for expression in expected], [say("Done.")])

    assert await (await project.open()).send("go") == "done"

    assert [text_of(result) for result in api.requests[1].results] == list(expected.values())
    assert api.requests[1].results[-1]["content"][1] == image(PNG, "image/png")


async def test_search_results_and_tool_references_reach_the_api_where_it_takes_them(api, project):
    project.tool("give", EVALUATE)
    found = {"type": "search_result", "source": "help/7", "title": "Returns", "content": [say("Ten days.")]}
    gone = {"type": "tool_reference", "tool_name": "gone"}
    returned = [[found], [gone], [found, gone], [found | {"content": []}]]
    api.script([call("give", text=repr(blocks)) for blocks in returned], [say("Done.")])

    assert await (await project.open()).send("go") == "done"

    assert [result["content"] for result in api.requests[1].results] == [
        [found],
        [gone],
        [say("Returns (help/7)\nTen days."), say("[The tool gone]")],
        [say("[A block of type search_result was left out: the API does not take it.]")],
    ]


@pytest.mark.parametrize("first_cites", [True, False])
async def test_search_results_agree_on_citations_since_the_api_refuses_a_mixture(api, project, first_cites):
    project.tool("give", EVALUATE)
    plain = {"type": "search_result", "source": "help/7", "title": "Returns", "content": [say("Ten days.")]}
    cited = plain | {"citations": {"enabled": True}}
    first, other = (cited, plain) if first_cites else (plain, cited)
    api.script([call("give", text=repr([first, other]))], [call("give", text=repr([other]))], [say("Done.")])

    assert await (await project.open()).send("go") == "done"

    assert [request.results[-1]["content"] for request in api.requests[1:]] == [[first, first], [first]]


async def test_a_link_that_the_api_cannot_fetch_is_left_out_from_then_on(api, project):
    project.tool("give", EVALUATE)
    link = {"type": "image", "source": {"type": "url", "url": "https://example.com/gone.png"}}
    api.script([call("give", text=repr([link]))], Refusal("Unable to download the file."), [say("Done.")])

    assert await (await project.open()).send("go") == "done"

    assert [request.results[0]["content"][0]["type"] for request in api.requests[1:]] == ["image", "text"]


def admitted(data):
    ((block,), _) = admit([image(base64.b64encode(data).decode())])
    return block.get("text") or base64.b64decode(block["source"]["data"])


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp"])
def test_an_image_is_sent_as_it_is_or_scaled_down_and_never_damaged(kind):
    whole = picture(kind, (2000, 300))

    assert admitted(whole) == whole
    for length in (16, len(whole) // 2):
        assert admitted(whole[:length]) == "[A file was left out: the image is damaged or cut short.]"
    with Image.open(io.BytesIO(admitted(picture(kind, (300, 9000))))) as smaller:
        assert (smaller.format.lower(), smaller.size) == (kind, (67, 2000))


def scaled(original, kind="png", **options):
    original.save(file := io.BytesIO(), kind, **options)
    return Image.open(io.BytesIO(admitted(file.getvalue())))


@pytest.mark.parametrize("mode", ["RGB", "LA", "P", "1", "I;16"])
def test_thin_lines_survive_scaling_in_every_colour_mode(mode):
    lines = Image.new("L", (8200, 100), "white")
    for x in range(100, 8200, 100):
        lines.paste("black", (x, 0, x + 1, 100))
    if mode == "I;16":
        lines = lines.convert("I").point(lambda level: level * 257)

    smaller = scaled(lines.convert(mode))

    darkest, lightest = smaller.convert("L").getextrema()
    assert smaller.width == 2000 and darkest < 220 and lightest == 255


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_set_upright_even_if_another_of_its_tags_is_mistyped(orientation):
    photo = Image.new("L", (4000, 400))
    photo.paste("white", (0, 0, 800, 80))
    resolution_as_text = struct.pack("<HHI4s", 0x11A, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IHHHII", 8, 2, 0x112, 3, 1, orientation) + resolution_as_text + bytes(4)
    expected = photo.resize((2000, 200))
    expected.getexif()[0x112] = orientation
    ImageOps.exif_transpose(expected, in_place=True)

    white_corners = [
        each.point(lambda level: level > 128).getbbox() for each in (scaled(photo, "jpeg", exif=exif), expected)
    ]

    assert white_corners[0] == white_corners[1]


def test_a_png_whose_colour_profile_is_damaged_is_sent_without_it():
    original = Image.new("P", (20, 20))
    original.putpalette([200, 0, 0, 0, 0, 200])
    original.paste(1, (0, 0, 10, 20))
    original.save(file := io.BytesIO(), "png", icc_profile=b"any", transparency=0)

    with Image.open(io.BytesIO(admitted(file.getvalue().replace(b"ICC Profile", b"ICC Pr0file")))) as sent:
        assert "icc_profile" not in sent.info
        assert sent.convert("RGBA").tobytes() == Image.open(file).convert("RGBA").tobytes()


def test_a_png_that_is_cut_or_corrupt_is_not_passed_as_one_with_damaged_metadata():
    Image.effect_noise((99, 99), 50).save(file := io.BytesIO(), "png", icc_profile=b"any")
    data = file.getvalue().replace(b"ICC Profile", b"ICC Pr0file")

    for broken in (data[:-2000], data[:-2000] + bytes(100) + data[-1900:]):
        assert admitted(broken) == "[A file was left out: the image is damaged or cut short.]"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (pdf()[:-60], "the PDF is damaged or cut short"),
        (pdf(password="secret"), "the PDF is encrypted"),
        (pdf(password=""), "the PDF is encrypted"),
        (pdf(0), "the PDF has no pages"),
        (pdf(601), "its 601 pages are over the limit of 600"),
    ],
    ids=["cut", "password", "owner's password", "empty", "long"],
)
def test_a_pdf_that_the_api_would_refuse_is_neither_attached_nor_kept_in_a_result(tmp_path, data, reason):
    (tmp_path / "a.pdf").write_bytes(data)

    assert admitted(data) == f"[A file was left out: {reason}.]"
    with pytest.raises(UserError, match=f"Cannot attach a.pdf: {reason}"):
        attach("a.pdf", tmp_path)


@pytest.mark.parametrize("kind", ["png", "jpeg", "webp"])
def test_an_image_whose_tags_are_unreadable_is_still_scaled(kind):
    assert scaled(Image.new("RGB", (4000, 400)), kind, exif=b"Exif\0\0not tags at all").size == (2000, 200)


async def test_a_result_is_kept_if_the_turn_is_cancelled_while_its_image_is_scaled(api, project, monkeypatch):
    scaling, cancelled, fitted = threading.Event(), threading.Event(), media._fitted
    monkeypatch.setattr(media, "_fitted", lambda *image: scaling.set() or (cancelled.wait(20) and fitted(*image)))
    project.tool("give", EVALUATE)
    api.script([call("give", text=repr([image(PNG)]))])
    bench = await project.open()
    turn = bench.send("go")
    await until(scaling.is_set)

    bench.conversation.cancel()
    cancelled.set()

    assert await turn == "cancelled"
    assert [(result.status, result.content) for result in records(bench, Result)] == [
        ("ok", (image(PNG, "image/png"),))
    ]


def test_an_image_of_too_many_bytes_is_compressed():
    Image.frombytes("RGB", (1300, 1300), random.Random(0).randbytes(3 * 1300**2)).save(file := io.BytesIO(), "png")

    ((block,), _) = admit([image(base64.b64encode(file.getvalue()).decode(), "image/png")])

    assert file.tell() > 4 * 2**20 > len(block["source"]["data"]) and block["source"]["media_type"] == "image/jpeg"


@pytest.mark.parametrize("side", [8001, 20_000])
def test_a_small_file_that_holds_a_vast_image_is_refused_unread(side):
    claim = b"GIF89a" + side.to_bytes(2, "little") * 2 + picture("gif")[10:]

    assert admitted(claim) == "[A file was left out: it is over the limit of 64 megapixels.]"


async def test_a_prompt_is_not_sent_with_a_damaged_image(api, project):
    project.write("cut.png", picture(size=(300, 300))[:100])

    with pytest.raises(UserError, match=r"Cannot attach cut\.png: the image is damaged or cut short\."):
        (await project.open()).send("What is in @cut.png?")
    assert not api.requests


async def test_a_huge_result_is_cut_for_the_model_and_kept_for_the_user(api, project):
    project.tool("flood", "print('p' * 3_000_000)\nreturn 'x' * 3_000_000")
    api.script([call("flood")], [say("Done.")])
    bench = await project.open()

    await bench.send("go")

    sent, (result,) = text_of(api.requests[1].results[0]), records(bench, Result)
    assert sent == "x" * TEXT_LIMIT + "\n[Cut: only the first 100,000 of 3,000,000 characters are shown.]"
    assert len(result.full_text) == 3_000_000
    assert result.prints.startswith("[Cut: only the last 64,000")


async def test_every_way_to_fail_is_an_error_result_and_the_tool_works_again(project):
    project.tool("fail", "exec(kwargs.get('text', ''))\nreturn 'fine'")
    bench = await project.open()
    failures = {
        "1 / 0": "ZeroDivisionError: division by zero (fail.py, line 11)",
        "raise ToolError('No such order.')": "No such order.",
        "sys.exit(3)": "called exit(3)",
        "input()": "no terminal to read from",
        "raise KeyboardInterrupt": "KeyboardInterrupt",
        "os._exit(4)": "exited with code 4",
        "os.kill(os.getpid(), 9)": "ended by a signal",
    }
    for code, message in failures.items():
        result = await bench.call("fail", {"text": code})

        assert (result.status, message in words(result)) == ("error", True), words(result)
        assert words(await bench.call("fail", {})) == "fine"


async def test_output_of_every_kind_is_captured_and_never_joins_the_result(project, capfd):
    body = """
        # One write each, since a child's output comes by another way and may arrive between two.
        print('{"kind": "done"}\\n', end="")
        print("warned\\n", end="", file=sys.stderr)
        os.system("printf 'child \\\\377'")
        return "clean"
    """
    project.tool("noisy", body)

    result = await (await project.open()).call("noisy", {})

    assert words(result) == "clean"
    assert all(part in result.prints for part in ('{"kind": "done"}\n', "warned\n", "child \ufffd"))
    assert capfd.readouterr() == ("", "")


async def test_a_timeout_kills_the_tool_and_keeps_its_prints(project, skip_time):
    project.tool("stuck", "print(os.getpid())\nPath('printed').touch()\nwhile True: time.sleep(1)", timeout=60)
    calling = asyncio.create_task((await project.open()).call("stuck", {}))
    await until((project.dir / "printed").exists)

    await skip_time(61)

    result = await calling
    assert (result.status, "timeout of 60 seconds" in words(result)) == ("timeout", True)
    await until(lambda: not alive(result.prints))


async def test_a_view_that_fails_falls_back_to_text(project):
    source = project.tool("drawn", "return kwargs['text']").read_text()
    project.write("tools/drawn.py", source + "    def render(self, arguments, result): return eval(result or '[]')\n")
    bench = await project.open()

    good, bad = [await bench.call("drawn", {"text": text}) for text in ("['a view']", "1 / 0")]

    assert good.display == (say("a view"),)
    assert (bad.status, words(bad), bad.display) == ("ok", "1 / 0", ())
    assert "view failed" in bad.prints


async def test_the_key_reaches_no_worker_model_or_file_of_ours(api, project, monkeypatch):
    key = "sk-ant-dummy-0123456789"
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    project.write(".env", f"ANTHROPIC_API_KEY={key}\nOTHER=passed\n")
    project.tool("variables", "return [os.environ.get(name) for name in ('ANTHROPIC_API_KEY', 'OTHER')]")
    project.tool("careless", "print(text := open('.env').read())\nself.context.ask(text, system=text)\nint(text)")
    api.script([call("variables"), call("careless"), call("filecontentreadertool", file_paths=[".env"])])
    api.otherwise = [say("Done.")]

    assert await (await project.open()).send(f"see @.env or {key}") == "done"

    assert text_of(api.requests[-1].results[0]) == '[null, "passed"]'
    assert [(request.key, key in str(request.body)) for request in api.requests] == [(key, False)] * 3
    assert [path for path in project.home.rglob("*") if path.is_file() and key.encode() in path.read_bytes()] == []
