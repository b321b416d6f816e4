"""The weather now and for three days, from wttr.in or the server that WTTR_URL names."""

import json
import os
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from tools._web import fetch
from tools.base import BaseTool, Block, ToolError, fields, text


@dataclass(frozen=True)
class Weather:
    place: str
    facts: dict[str, str]

    def __str__(self) -> str:
        return "\n".join([f"Weather for {self.place}", *(f"{label}: {fact}" for label, fact in self.facts.items())])


class WeatherTool(BaseTool):
    name = "weathertool"
    description = (
        "Get the current weather and a three-day forecast for a place. "
        "The answer names the place that was matched: check that it is the one you meant."
    )
    input_schema = {
        "type": "object",
        "properties": {
            "location": {"type": "string", "description": "A town with its region or country, or 'LAT,LON'."},
            "units": {
                "type": "string",
                "enum": ["fahrenheit", "celsius", "kelvin"],
                "description": "The temperature scale. Default fahrenheit.",
            },
        },
        "required": ["location"],
    }
    category = "web"
    read_only = True
    timeout = 60

    def execute(self, location: str, units: str = "fahrenheit") -> Weather:
        location = location.strip()
        if not location.strip("."):  # the service would locate the user by IP address
            raise ToolError("Give a location, such as 'Lyon, France'.")
        server = os.environ.get("WTTR_URL", "").strip().rstrip("/") or "https://wttr.in"
        reply = fetch(f"{server}/{quote(location, safe=',')}?format=j1", self.context)
        body = reply.body.decode(errors="replace")
        if reply.status == 404 or "location not found" in body[:200]:  # a 404 can hold another town's weather
            raise ToolError(f"The weather service does not know {location!r}. Add the country, or try a larger town.")
        report = _parse(body) if reply.status == 200 else {}
        facts = _facts(report, units)
        if not facts:
            raise ToolError(f"The weather service gave no report (HTTP {reply.status}): {body[:200].strip()}")
        area = _first(report, "nearest_area")
        names = [_first(area, key).get("value") for key in ("areaName", "region", "country")]
        place = ", ".join(dict.fromkeys(str(name) for name in names if name))
        return Weather(place or f"{location} (the service did not say which place it matched)", facts)

    def render(self, arguments: dict[str, Any], result: Weather | None) -> list[Block]:
        return [fields(result.facts, title=result.place)] if result else [text("Asking for the forecast…")]


def _parse(body: str) -> dict[str, Any]:
    try:
        report = json.loads(body)
    except ValueError:
        return {}
    match report:
        case {"data": dict(inner)} | dict(inner):
            return inner
    return {}


def _facts(report: dict[str, Any], units: str) -> dict[str, str]:
    """Whatever the report holds: the service drops fields at times."""
    now = _first(report, "current_condition")
    speed, speed_unit = ("windspeedMiles", "mph") if units == "fahrenheit" else ("windspeedKmph", "km/h")
    facts = {
        "Now": _joined(", ", _temperature(now, "temp_", units), _first(now, "weatherDesc").get("value")),
        "Feels like": _temperature(now, "FeelsLike", units),
        "Humidity": f"{now['humidity']}%" if now.get("humidity") else "",
        "Wind": _joined(" ", now[speed], speed_unit, now.get("winddir16Point")) if now.get(speed) else "",
    }
    for day in _records(report, "weather"):
        span = _joined(" to ", _temperature(day, "mintemp", units), _temperature(day, "maxtemp", units))
        hours = _records(day, "hourly")
        midday = _first(hours[len(hours) // 2], "weatherDesc").get("value") if hours else ""
        facts[str(day.get("date", "Forecast"))] = _joined(", ", span, midday)
    return {label: fact for label, fact in facts.items() if fact}


def _temperature(record: dict[str, Any], prefix: str, units: str) -> str:
    match units, _number(record.get(prefix + "C")), _number(record.get(prefix + "F")):
        case "fahrenheit", _, float(fahrenheit):
            return f"{round(fahrenheit)}°F"
        case _, float(celsius), _:
            pass
        case _, _, float(fahrenheit):
            celsius = (fahrenheit - 32) / 1.8
        case _:
            return ""
    if units == "kelvin":
        return f"{round(celsius + 273.15)} K"
    return f"{round(celsius)}°C" if units == "celsius" else f"{round(celsius * 1.8 + 32)}°F"


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError):
        return None


def _records(parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = parent.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _first(parent: dict[str, Any], key: str) -> dict[str, Any]:
    return next(iter(_records(parent, key)), {})


def _joined(separator: str, *parts: object) -> str:
    return separator.join(str(part).strip() for part in parts if part)
