"""Gemini contents, Agent Development Kit events, and the Interactions API's steps."""

from collections.abc import Sequence

from turnwatch.formats.parts import BlockReader, Json, as_dict, call, snake_case, unspoken
from turnwatch.formats.results import flag_of, result
from turnwatch.model.messages import Part, Status


def _read_call(function: Json) -> Sequence[Part]:
    arguments = function.get("args", function.get("arguments"))
    return [call(function.get("name"), arguments, function.get("id") or function.get("call_id"))]


def _read_response(function: Json) -> Sequence[Part]:
    response = function.get("response")
    fields = as_dict(response)
    # A response must be an object, so any other return value is put under one of these keys.
    if fields.keys() in ({"result"}, {"output"}):
        (response,) = fields.values()
    flag: Status | None = "failed" if fields.get("error") else None
    return [result(response, function.get("id"), function.get("name"), flag)]


def _read_step_result(step: Json) -> Sequence[Part]:
    return [result(step.get("result"), step.get("call_id"), step.get("name"), flag_of(step))]


def _read_code_result(run: Json) -> Sequence[Part]:
    failed = run.get("outcome") not in (None, "OUTCOME_OK")
    return [result(run.get("output"), None, "code_execution", "failed" if failed else None)]


_CAMEL_CASE: dict[str, BlockReader] = {
    "functionCall": _read_call,
    "functionResponse": _read_response,
    "executableCode": lambda code: [call("code_execution", code, None)],
    "codeExecutionResult": _read_code_result,
    **dict.fromkeys(("inlineData", "fileData"), unspoken),
}
KEYED_BLOCKS = _CAMEL_CASE | {snake_case(key): read for key, read in _CAMEL_CASE.items()}
BLOCKS: dict[str, BlockReader] = {
    "function_call": _read_call,
    "function_result": _read_step_result,
    "thought": unspoken,
}


def unwrap(item: Json) -> Json | None:
    """Take the message out of an ADK event, and give a role to a content that has none."""
    if "parts" in item:
        return {**item, "role": "user"}
    if item.get("type") in ("user_input", "model_output"):
        return {"role": item["type"].partition("_")[0], "content": item.get("content")}
    content = as_dict(item.get("content"))
    is_event = "author" in item and item.keys() & {"invocation_id", "invocationId", "actions"}
    if not is_event and "parts" not in content:
        return None
    if not content or item.get("partial"):  # the whole text follows its partial events
        return {"role": "system", "content": None}
    role = content.get("role") or ("user" if item.get("author") == "user" else "model")
    return {"role": role, "parts": content.get("parts")}
