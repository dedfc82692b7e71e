"""Claude Code session logs and Claude Agent SDK streams: an Anthropic message on each line."""

from turnwatch.formats.parts import Json, as_dict, as_text

_WRITTEN_BY_THE_PROGRAM = (
    *("<command-name>", "<command-message>", "<local-command-", "<bash-", "<ide_"),
    *("<task-notification>", "<system-reminder>", "[Request interrupted by user"),
)


def is_bookkeeping(line: Json) -> bool:
    """Summaries, snapshots, hooks and the like. They are no messages, and take no position."""
    if line.get("type", "user") in ("user", "assistant", "human", "ai", "tool") or "role" in line:
        return False
    if "uuid" in line:
        return "sessionId" in line or "session_id" in line
    return "leafUuid" in line or "snapshot" in line or "sessionId" in line


def correct_envelope(line: Json, fields: Json) -> None:
    """A resumed session copies earlier lines, and a sub-agent's id is not the agent's name."""
    if "uuid" in line and "message" in line:
        fields.setdefault("event_id", line["uuid"])
        if "agentId" in line and fields.get("agent") == line["agentId"]:
            del fields["agent"]


def is_from_subagent(line: Json) -> bool:
    return bool(line.get("isSidechain") or line.get("parent_tool_use_id"))


def unwrap(line: Json) -> Json | None:
    """Lines that share `message.id` each hold other blocks, so each is a message of its own."""
    message = line.get("message")
    if not isinstance(message, dict):
        return {"role": "system", "content": None} if is_bookkeeping(line) else None
    role = message.get("role") or line.get("type")
    if line.get("isApiErrorMessage"):
        return {**message, "role": "system"}
    if role != "user":
        return {**message, "role": role}
    content = message.get("content")
    blocks = content if isinstance(content, list) else [content]
    spoken = [block for block in blocks if not _is_written_by_the_program(block)]
    if not spoken or line.get("isMeta") or line.get("isCompactSummary") or is_from_subagent(line):
        return {**message, "role": "system"}
    return {**message, "role": role, "content": spoken if blocks is content else content}


def _is_written_by_the_program(block: object) -> bool:
    text = block if isinstance(block, str) else as_text(as_dict(block).get("text"))
    return text.lstrip().startswith(_WRITTEN_BY_THE_PROGRAM)
