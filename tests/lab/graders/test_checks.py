from tests.support.shop import REFUND, follow, outcomes
from thinkchain_tui.lab.graders.check import WHAT_TO_RETURN

ASSERTS = {  # the body of a check, and what its failure says
    "state": ("assert shop.refunds == [7]", "assert shop.refunds == [7], where shop.refunds is [1]"),
    "message": ("assert not shop.refunds, 'Oh'", "Oh; assert not shop.refunds, where shop.refunds is [1]"),
    "once": ("n = iter([1, 2]); assert next(n) == 2", "assert next(n) == 2, where next(n) is 1"),
    "short": ("x = None; assert x and x.size", "assert x and x.size, where x is None"),
    "method": (
        "assert run.answer.endswith('?')",
        "assert run.answer.endswith('?'), where run.answer.endswith('?') is False; run.answer is 'All refunded.'",
    ),
    "each": ("assert all(n > 1 for n in shop.refunds)", "is False; shop.refunds is [1]"),
    "awaited": ("assert await asyncio.sleep(0, 1) == 2", "where await asyncio.sleep(0, 1) is 1"),
    "imported": ("helper.is_two(3)", "assert number == 2, where number is 3"),
    "long": ("a, b = 'x' * 900 + 'A', 'x' * 900 + 'B'; assert a == b", f"a is …{'x' * 40}A'; b is …{'x' * 40}B'"),
    "raised": ("x = 1; assert x; raise AssertionError('By hand')", "failed: By hand"),
}


async def evaluate(shop, bodies):
    functions = (f"{'async ' * ('await' in body)}def {name}(run):\n    {body}\n" for name, body in bodies.items())
    shop.project.write("evals/mine.py", "import asyncio, helper, shop\n" + "".join(functions))
    shop.project.write("evals/helper.py", "def is_two(number):\n    assert number == 2\n")
    return outcomes(await shop.evaluate({name: {"check": f"mine.py:{name}"} for name in bodies}))


async def test_a_failed_assert_shows_its_values_even_under_optimisation(shop, api, monkeypatch):
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    api.otherwise = lambda request: follow(request, REFUND)
    found = await evaluate(shop, {name: body for name, (body, _) in ASSERTS.items()})
    for name, (_, said) in ASSERTS.items():
        assert found[name][0] == "failed" and said in found[name][1], found[name]


async def test_only_true_and_nothing_pass_a_check(shop, api):
    api.otherwise = follow
    wrong = {"zero": "return 0", "one": "return 1", "empty": "return ''", "pair": "return False, 'why'"}
    idle = {"lazy": "yield", "brackets": "assert (False, 'why')"}
    found = await evaluate(shop, {"yes": "return True", "nothing": "assert run", **idle, **wrong})
    assert found["brackets"][0] == "error" and "always true" in found["brackets"][1]
    assert found["yes"] == found["nothing"] == ("passed", "")
    assert all(found[name][0] == "error" and WHAT_TO_RETURN in found[name][1] for name in wrong)
    assert "returned (False, 'why')" in found["pair"][1]
    assert found["lazy"][0] == "error" and "generator" in found["lazy"][1]
