import time
from email.utils import formatdate

import pytest

from thinkchain_tui.claude.faults import status_error, stream_error
from thinkchain_tui.config.platforms import PLATFORMS


def body(kind, code=None):
    return {"type": "error", "error": {"type": kind, "message": "No.", "details": code and {"error_code": code}}}


@pytest.mark.parametrize(
    ("status", "code", "headers", "passing", "wait"),
    [
        (429, "enforced_spend_limit_reached", {}, False, None),
        (429, "contract_spend_limit_reached", {"retry-after": "1"}, False, 1),
        (429, "ramp_limit_exceeded", {"retry-after": "2.5"}, True, 2.5),
        (429, None, {"retry-after": "1", "retry-after-ms": "250"}, True, 0.25),
        (429, None, {"retry-after": "3", "retry-after-ms": "soon"}, True, 3),
        (503, None, {"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, True, 0),
        (503, None, {"retry-after": "-1"}, True, None),
        (529, None, {"x-should-retry": "false"}, False, None),
        (400, None, {"x-should-retry": "true"}, True, None),
    ],
)
def test_the_server_decides_whether_and_when_to_try_again(status, code, headers, passing, wait):
    error = status_error(status, body("any", code), headers, None)

    assert (error.status, error.passing, error.retry_after) == (status, passing, wait)
    assert ("spend limit" in str(error)) == ("spend" in str(code))


def test_a_wait_may_be_given_as_a_date():
    headers = {"retry-after": formatdate(time.time() + 3600, usegmt=True)}

    assert status_error(429, None, headers, None).retry_after == pytest.approx(3600, abs=100)


@pytest.mark.parametrize(
    ("event", "status", "passing"),
    [
        (body("rate_limit_error"), 429, True),
        (body("throttlingException"), 429, True),
        ({"error": {"code": 429, "message": "No."}}, 429, True),
        (body("rate_limit_error", "enforced_spend_limit_reached"), 429, False),
        (body("overloaded_error"), 529, True),
        (body("validationException"), 400, False),
        ({"error": "No."}, None, False),
    ],
)
def test_an_error_within_a_stream_has_the_status_of_its_type(event, status, passing):
    error = stream_error(event)

    assert (error.status, error.passing, str(error)) == (status, passing, "The reply broke off: No.")


@pytest.mark.parametrize("refusal", [[{"error": {"code": 403, "message": "No."}}], {"Message": "No."}, "No."])
def test_each_clouds_form_of_error_is_read(refusal):
    cloud = PLATFORMS["vertex"]
    error = status_error(403, refusal, {}, None, cloud)
    assert str(error) == f"The API refused the request (403): No. {cloud.login_advice}"
