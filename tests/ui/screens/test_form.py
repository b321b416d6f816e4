"""The form in which a server asks for values."""

import asyncio

from tests.support.screen import on_screen
from tests.support.waiting import until

AREAS = [{"const": "t1", "title": "Terrace"}, {"const": "b2", "title": "By the bar"}]
BOOKING = {
    "type": "object",
    "required": ["guests"],
    "properties": {
        "area": {"type": "string", "oneOf": AREAS, "default": "t1"},
        "guests": {"type": "integer", "title": "Party size", "description": "Babies too.", "minimum": 1, "maximum": 8},
        "extras": {"type": "array", "items": {"enum": ["c", "f", "h"], "enumNames": ["Cake", "Flowers", "Hats"]}},
    },
}


async def test_choices_go_by_their_titles_and_a_fault_leads_to_its_field(project):
    async with on_screen(project.workbench(), size=(80, 24)) as screen:
        await until(lambda: screen.main.project.is_known)
        answer = asyncio.create_task(screen.bench.shared.user_prompts.fill_in("Desk", "A table?", BOOKING))
        await screen.dialog("default Terrace", "1 to 8, required · Party size · Babies too.", "[ ] Cake")
        await screen.press("enter")
        await screen.see("Fill in guests.")
        await screen.type("four")
        await screen.miss("Fill in guests.")
        await screen.press("enter")
        await screen.see("guests must be a whole number.")
        await screen.press("ctrl+u", "4", "tab", "space", "down", "space", "down", "space", "up", "space")
        await screen.see("[✓] Cake", "[ ] Flowers", "[✓] Hats")
        await screen.press("ctrl+r")
        await screen.see('"guests": 4')
        await screen.press("ctrl+r")
        await screen.see("[✓] Hats")
        await screen.press("enter")
        assert await answer == {"guests": 4, "extras": ["c", "h"]}

        nothing = {"type": "object", "properties": {}}
        answer = asyncio.create_task(screen.bench.shared.user_prompts.fill_in("Desk", "A deposit?", nothing))
        await screen.dialog("A deposit?", "y  Accept")
        await screen.press("enter", "n")
        assert await answer is None
