"""The stand-in's Message Batches. Each entry takes the next scripted reply, as a streamed request does."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime

from tests.support.rules import Refusal, Request, require

OUTCOMES = ("processing", "succeeded", "errored", "canceled", "expired")


class Expiry(Refusal):
    """Script one for an entry that expires. Any other Refusal makes its entry fail."""

    def __init__(self):
        super().__init__("expired")


@dataclass
class Batch:
    id: str
    requests: dict[str, Request]
    results: dict[str, dict]
    held: bool
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat())

    def describe(self, ended):
        counts = Counter(result["type"] if ended else "processing" for result in self.results.values())
        return {
            "id": self.id,
            "type": "message_batch",
            "created_at": self.created,
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": {outcome: counts[outcome] for outcome in OUTCOMES},
        }


class Batches:
    """A batch has ended by the first time that it is asked about, unless `hold` was true when it was submitted."""

    def __init__(self, answer):
        self.answer, self.submitted = answer, []
        self.hold = False
        self.polls = 0
        self.gone = set()  # ids that answer 404
        self.faults = []  # Refusals for the next calls of any batch endpoint

    def release(self):
        """End the held batches, and hold no more."""
        self.hold = False
        for batch in self.submitted:
            batch.held = False

    def serve(self, path, body, betas, version):
        if self.faults:
            raise self.faults.pop(0)
        name, _, verb = path.partition("/batches")[2].strip("/").partition("/")
        if name.startswith("?"):
            return json.dumps({"data": [each.describe(not each.held) for each in reversed(self.submitted)]}).encode()
        if not name:
            return json.dumps(self._submit(body["requests"], betas, version).describe(ended=False)).encode()
        if not (batch := next((each for each in self.submitted if each.id == name), None)) or name in self.gone:
            raise Refusal(f"no batch {name}", 404, "not_found_error")
        if verb == "results":  # which come in any order
            require(not batch.held, "the batch has not ended")
            lines = ({"custom_id": key, "result": batch.results[key]} for key in reversed(batch.results))
            return "\n".join(json.dumps(line, ensure_ascii=False) for line in lines).encode()
        self.polls += not verb
        return json.dumps(batch.describe(not batch.held)).encode()

    def _submit(self, entries, betas, version):
        requests = {entry["custom_id"]: Request(entry["params"], betas, version=version) for entry in entries}
        require(entries and len(requests) == len(entries), "requests: each custom_id must be unique")
        require(all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in requests), "custom_id: does not match")
        require(not any(each.body.get("stream") for each in requests.values()), "stream: not supported in a batch")
        results = {name: self._result(request) for name, request in requests.items()}
        self.submitted.append(batch := Batch(f"msgbatch_{len(self.submitted) + 1:06}", requests, results, self.hold))
        return batch

    def _result(self, request):
        try:
            return {"type": "succeeded", "message": whole_message(self.answer(request))}
        except Expiry:
            return {"type": "expired"}
        except Refusal as refusal:
            error = {"type": refusal.kind, "message": str(refusal)}
            return {"type": "errored", "error": {"type": "error", "error": error}}


def whole_message(events):
    """What the same reply is when it is not streamed."""
    for data in (json.loads(each.partition(b"data: ")[2]) for each in events):
        if data["type"] == "message_start":
            message = data["message"]
        elif data["type"] == "content_block_start":
            message["content"].append(block := data["content_block"])
        elif data["type"] == "content_block_delta":
            for key in data["delta"].keys() - {"type"}:
                block[key] = block.get(key, "") + data["delta"][key]
        elif data["type"] == "content_block_stop" and "partial_json" in block:
            block["input"] = json.loads(block.pop("partial_json"))
        elif data["type"] == "message_delta":
            message |= data["delta"] | {"usage": message["usage"] | data["usage"]}
    return message
