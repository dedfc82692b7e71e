"""Langfuse exports: a download from its pages, a trace from its API, or bare observations."""

from __future__ import annotations

from turnwatch.formats.bodies import previous_response_id
from turnwatch.formats.parts import Json, as_dict, as_list, as_text, first_of
from turnwatch.formats.span_payloads import Recorded, decoded, label

_TRACE_FIELDS = ("sessionId", "session_id", "userId", "user_id", "release")


def is_observation(item: Json) -> bool:
    has_parent = "parentObservationId" in item or "parent_observation_id" in item
    has_trace = "traceId" in item or "trace_id" in item
    return has_parent or (has_trace and "id" in item and as_text(item.get("type")).isupper())


def observations(document: Json) -> list[Json] | None:
    """Each with its trace's session and user. None where this is no Langfuse trace."""
    trace = as_dict(document.get("trace")) or document
    # A download lists them twice, and only the outer list has their input and output.
    listed = as_list(document.get("observations")) or as_list(trace.get("observations"))
    if not listed or not is_observation(as_dict(listed[0])):
        return None
    shared = {key: trace[key] for key in _TRACE_FIELDS if trace.get(key)}
    return [{"traceId": trace.get("id"), **item, **shared} for item in listed]


def as_span_record(observation: Json) -> Json:
    failed = as_text(observation.get("level")).upper() == "ERROR"
    return {
        **observation,
        "span_id": observation.get("id"),
        "parent_id": first_of(observation, "parentObservationId", "parent_observation_id"),
        "status": {
            "code": "ERROR" if failed else "OK",
            "message": first_of(observation, "statusMessage", "status_message"),
        },
        "attributes": {
            "session.id": first_of(observation, "sessionId", "session_id"),
            "user.id": first_of(observation, "userId", "user_id"),
            "service.version": observation.get("release"),
        },
    }


def read_attributes(attributes: Json, span_name: str) -> Recorded | None:
    """Langfuse's SDKs export each observation as an OpenTelemetry span."""
    fields = {"type": "type", "input": "input", "output": "output", "model": "model.name"}
    observation = {key: attributes.get(f"langfuse.observation.{at}") for key, at in fields.items()}
    return read({**observation, "name": span_name})


def read(observation: Json) -> Recorded | None:
    sent, answer = decoded(observation.get("input")), decoded(observation.get("output"))
    name = label(observation, "name")
    match as_text(observation.get("type")).upper():
        case "GENERATION":
            request, response = as_dict(sent), as_dict(answer)
            return Recorded(
                "chat",
                sent,
                answer,
                model=label(observation, "model", "providedModelName"),
                tools=request.get("tools") or response.get("tools"),
                continues=bool(previous_response_id({"request": request, "response": response})),
            )
        case "TOOL" if not name.startswith("handoff"):
            return Recorded("tool", sent, answer, name=name)
        case "AGENT":
            return Recorded("agent", sent, answer, name=name)
        case "SPAN" if "messages" not in as_dict(sent):
            return Recorded("other", sent, answer, name=name)
    return None
