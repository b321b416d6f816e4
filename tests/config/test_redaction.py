import html
import json
from urllib.parse import quote, quote_plus

import pytest

from thinkchain_tui.config.redaction import REDACTED, Redactor, secret_values
from thinkchain_tui.toolbox.mcp.config.entries import Address

AWKWARD = 'p@ss/w"o\\rd é&<81f3c0de>'
TOKEN = "9f8e7d6c5b4a39281706f5e4d3c2b1a0"
PRIVATE_KEY = f"-----BEGIN PRIVATE KEY-----\n{TOKEN * 2}\n{TOKEN}==\n-----END PRIVATE KEY-----"


@pytest.mark.parametrize(
    "escape",
    [
        str,
        quote,
        quote_plus,
        html.escape,
        lambda text: quote(text, safe="").lower(),
        lambda text: quote(quote(text)),
        lambda text: repr(text)[1:-1],
        lambda text: repr(text.encode())[2:-1],
        lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),
        lambda text: json.dumps(json.dumps(text))[3:-3],
    ],
)
def test_a_secret_is_found_however_it_is_escaped(escape):
    assert Redactor([AWKWARD]).redacted(f"a {escape(AWKWARD)} b") == f"a {REDACTED} b"


def test_a_secret_is_found_across_a_line_break_and_no_cut_leaves_half_of_it():
    redactor = Redactor([TOKEN])
    for cut in range(1, len(TOKEN)):
        head, tail = TOKEN[:cut], TOKEN[cut:]
        assert redactor.redacted(f"<{head}\n{tail}>") == f"<{REDACTED}>"
        for part in (head, tail):
            assert redactor.redacted(f"…{part}…") == f"…{REDACTED if len(part) >= 16 else part}…"


def test_secrets_that_overlap_leave_nothing_of_either():
    assert Redactor(["abcd1234", "1234wxyz"]).redacted({"abcd1234": ["abcd1234wxyz"]}) == {REDACTED: [REDACTED]}


@pytest.mark.parametrize("key", [f"sk-ant-{TOKEN}", f"ghp_{TOKEN}", "AKIA" + "A1" * 8, PRIVATE_KEY])
def test_a_common_shape_of_key_needs_no_variable(key):
    assert Redactor().redacted(json.dumps(f"key:\n{key}")) == json.dumps(f"key:\n{REDACTED}")


@pytest.mark.parametrize(
    "harmless",
    [
        '<div class="sk-fading-circle-bounce-delay">',
        "Authorization: Bearer YOUR_ACCESS_TOKEN_HERE",
        'if line.startswith("-----BEGIN PRIVATE KEY-----"):\n    return parse(line)',
        f"task-{TOKEN}",
        {"type": "base64", "media_type": "image/png", "data": "+AKIA" + "A1" * 8 + "/"},
    ],
)
def test_what_only_resembles_a_key_stays(harmless):
    assert Redactor().redacted(harmless) == harmless


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("DB_PASSWORD", "swordfish", "swordfish"),
        ("PGPASSWORD", " hunter2222 ", "hunter2222"),
        ("githubToken", TOKEN, TOKEN),
        ("Authorization", f"Basic {TOKEN}", TOKEN),
        ("AWS_SECRET_ACCESS_KEY", f"/{TOKEN}", f"/{TOKEN}"),
        ("DATABASE_URL", "postgres://shop:p%40ss-81f3@db/shop", "p@ss-81f3"),
        ("DATABASE_URL", "postgres://postgres:postgres@db/shop", None),
        ("DB_PASSWORD", "password", None),
        ("DB_PASSWORD", "short", None),
        ("SORT_KEY", "created_at", None),
        ("MAX_TOKENS", "10000000", None),
        ("TOKEN_URL", "https://example.com/token", None),
        ("GOOGLE_APPLICATION_CREDENTIALS", __file__, None),
        ("GOOGLE_APPLICATION_CREDENTIALS", "keys/account.json", None),
    ],
)
def test_which_values_are_secrets(name, value, secret):
    assert list(secret_values({name: value})) == ([secret] if secret else [])


def test_a_servers_entry_gives_its_secrets_and_not_its_other_words():
    command = ("server", "--api-key", "flag-81f3", "--token=joined-81f3", "--folder", "documents-2024")
    local = Address(command, env={"API_KEY": "env-81f3c", "OTHER_KEY": "${OTHER_KEY}"})
    remote = Address(url="https://example.com/mcp?region=europe-west1&api_key=query-81f3")
    assert {*local.secrets, *remote.secrets} == {"flag-81f3", "joined-81f3", "env-81f3c", "query-81f3"}
