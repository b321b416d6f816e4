"""Every command of the skill, taken from its text and run in order, around one fix."""

import json
import re
import shlex

from tests.support.api import say
from tests.support.shop import GET, SHOP


def test_the_skill_leads_from_failures_to_a_proved_fix(shop, api):
    project = shop.project
    shop.write({f"parcel {number}": {"calls": ["get_order"], "stop": "first_call"} for number in range(16)})
    api.otherwise = lambda request: GET if "parcel" in request.tools["get_order"]["description"] else [say("No idea.")]
    skill = project.invoke("skill").stdout
    assert len(re.match(r"---\nname: [a-z-]{1,64}\ndescription: (.+)\n---\n", skill)[1]) < 1024
    baselines, reading, checking, proving = re.findall(r"^```sh\n(.*?)^```$", skill, re.MULTILINE | re.DOTALL)

    def run(block):
        for line in block.splitlines():
            command, _, file = line.removeprefix("thinkchain-tui ").partition(" > ")
            printed = project.invoke(*shlex.split(command)).stdout
            if file:
                project.write(file, printed)
            yield printed

    training, held_out = map(json.loads, run(baselines))
    assert training["causes"][0]["title"] == "8 runs did not call get_order"
    assert "8 held-out tasks can show" in held_out["notes"][0] and "parcel" not in str(held_out)
    whole_run, definitions = run(reading.replace("CONVERSATION", training["runs"][0]["conversation"]))
    assert "No idea." in whole_run and "Gets a record." in definitions

    project.write("shop.py", SHOP.replace("Gets a record.", "Tracks a parcel."))

    for report in map(json.loads, run(checking + proving)):
        against = report["variants"][0]["against"]
        assert (against["verdict"], against["difference"], against["broken"]) == ("better", 1, [])
    going_on = re.search(r"`(eval [^`]*--continue)`", skill)[1]
    assert "is complete" in project.invoke(*going_on.split()).stderr
