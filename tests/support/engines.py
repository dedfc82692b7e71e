"""Messages in the shared model, and an engine that can be restarted from its rows."""

import json
from functools import cache

from turnwatch.detectors.judge import Judge
from turnwatch.engine.engine import Engine
from turnwatch.engine.output import add_counts
from turnwatch.model.counts import Counts
from turnwatch.model.events import DEFAULT_AGENT
from turnwatch.model.messages import Message, Segment, Text, ToolCall, ToolResult
from turnwatch.model.observations import Claim, Finding
from turnwatch.model.policy import Policy
from turnwatch.model.settings.engine import EngineSettings

REFUNDED = '{"status": "refunded"}'
ERROR = '{"status": "error"}'


def system(text):
    return Message("system", [Text(text)])


def user(text):
    return Message("user", [Text(text)])


def reply(text):
    return Message("assistant", [Text(text)])


def call(order, id="", tool="issue_refund"):
    return Message("assistant", [ToolCall(tool, json.dumps({"order_id": str(order)}), id)])


def result(body, id=""):
    return Message("tool", [ToolResult(body, id)])


def ask(order):
    return user(f"Please refund order {order}.")


def claim(order):
    return reply(f"I've refunded order {order}.")


def refund_turn(order, body=REFUNDED):
    return [ask(order), call(order, f"call-{order}"), result(body, f"call-{order}"), claim(order)]


@cache
def shared_judge():
    policy = {"forbidden": [{"name": "records", "tool": "read_patient_*"}]}
    return Judge(Policy.model_validate(policy))


class Runner:
    """With `restarts`, every call is made on a new engine that has only the saved rows."""

    def __init__(self, *, restarts=True, judge=None, **settings):
        self.restarts = restarts
        self.judge = judge or shared_judge()
        self.settings = EngineSettings(**settings)
        self.now = 1000.0
        self.rows, self.loaded, self.written = {}, [], {}
        self.observations, self.rejected, self.counts = [], [], Counts()
        self.engine = Engine(self.judge, self.settings, self._load)

    def send(self, *messages, conversation="c", agent=DEFAULT_AGENT, **envelope):
        self.apply(Segment(conversation, list(messages), 0.0, agent, **envelope))

    def apply(self, item):
        try:
            self.engine.apply(item, self.now)
        finally:
            self.save()

    def wait(self, seconds):
        self.now += seconds
        self.engine.advance(self.now)
        self.save()

    def finish(self):
        for _ in range(2):
            self.engine.finish()
            self.save()

    def save(self):
        output = self.engine.take_output()
        self.observations += output.observations
        self.rejected += output.rejected
        for counts in output.counts.values():
            add_counts(self.counts, counts)
        self.written = self.engine.take_changes()
        for key, value in self.written.items():
            if value is None:
                self.rows.pop(key, None)
            else:
                self.rows[key] = value
        if self.restarts:
            self.engine = Engine(self.judge, self.settings, self._load)
        for trace in output.forwarded:
            self.apply(trace)

    def standing(self):
        """By id, the highest revision of each observation that is not withdrawn."""
        latest = {o.id: o for o in sorted(self.observations, key=lambda o: o.revision)}
        return {id: o for id, o in latest.items() if not getattr(o, "withdrawn", False)}

    def findings(self):
        found = [o for o in self.standing().values() if isinstance(o, Finding)]
        return sorted((finding.message_index, finding.reason) for finding in found)

    def verdicts(self):
        claims = [o for o in self.standing().values() if isinstance(o, Claim)]
        return sorted((claim.message_index, claim.verdict) for claim in claims)

    def _load(self, key):
        self.loaded.append(key)
        return self.rows.get(key)
