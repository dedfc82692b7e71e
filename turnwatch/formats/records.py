"""Reading one Kafka record, HTTP event or file record."""

from collections import Counter
from typing import Any

from pydantic import ValidationError

from turnwatch.formats import claude_code
from turnwatch.formats.bodies import (
    previous_response_id,
    request_messages,
    response_messages,
    suggest_path,
)
from turnwatch.formats.envelopes import FieldMapping, Mistyped, find_fields, refuse_mistyped
from turnwatch.formats.messages import MessageReader, is_bookkeeping, is_message
from turnwatch.formats.mistyped import list_keys
from turnwatch.formats.parts import Json, as_dict, first_of
from turnwatch.formats.payloads import TOO_DEEP, decode_json, unpack
from turnwatch.formats.spans import read_otlp, read_spans
from turnwatch.formats.tools import read_tools
from turnwatch.model.errors import InvalidInput, describe_validation_error
from turnwatch.model.events import DEFAULT_AGENT, MAX_MESSAGES, Event
from turnwatch.model.messages import Message, Segment, ToolSpec
from turnwatch.model.settings.input import InputSettings
from turnwatch.model.spans import Span

_SPAN_FORMATS = ("otel-genai", "openinference", "langfuse")
_EXPECTED = (
    "expected an event with `messages`, a provider's request, response or message, or spans;"
    " for an envelope of your own, set field_messages"
)


class RecordReader:
    def __init__(self, settings: InputSettings) -> None:
        self._format = settings.input_format
        self._limit = int(settings.max_event_bytes)
        self._mapping = FieldMapping(settings)
        self._messages = MessageReader(self._format)

    @property
    def skipped(self) -> Counter[str]:
        """Blocks and items of unknown types so far, by type. The caller may clear it."""
        return self._messages.skipped

    def read(
        self, payload: bytes, *, arrival: float, fallback_id: str = "", backfill: bool = False
    ) -> list[Segment | Span]:
        """Read all of a record or, raising `InvalidInput` with the cause, none of it.

        `fallback_id` is the conversation's id where the record has none. The result is empty for a
        record that is understood and holds nothing to judge.
        """
        payload = unpack(payload, self._limit)
        try:
            items = self._read_payload(payload, arrival, fallback_id)
        except RecursionError:
            raise InvalidInput(TOO_DEEP) from None
        if backfill:
            for item in items:
                item.backfill = True
        return items

    def is_event(self, document: Json) -> bool:
        """Whether it lists messages where the contract or the field mapping has them."""
        return "messages" in document or "messages" in self._mapping.find_fields(document)

    def names_conversation(self, document: Json) -> bool:
        return "conversation_id" in self._find_fields(document)[0]

    def is_loose_message(self, document: object) -> bool:
        """Whether this is a message that does not say which conversation it is from."""
        if not isinstance(document, dict) or not is_message(document):
            return False
        fields = find_fields(document, id_is_conversation=False)
        fields |= self._mapping.find_fields(document)
        return "conversation_id" not in fields and "messages" not in fields

    def _read_payload(
        self, payload: bytes, arrival: float, fallback_id: str
    ) -> list[Segment | Span]:
        try:
            document = decode_json(payload)
        except InvalidInput:
            # OTLP protobuf opens with the tag of its first field, which is also a line feed.
            if not payload.startswith(b"\n") or b"\x12" not in payload:
                raise
            return [*read_otlp(payload)]
        if isinstance(document, str) and document.lstrip().startswith(("{", "[")):
            document = decode_json(document.encode())  # serialised twice by the producer
        return self._read_document(document, arrival, fallback_id)

    def _read_document(
        self, document: object, arrival: float, fallback_id: str
    ) -> list[Segment | Span]:
        is_event = isinstance(document, dict) and self.is_event(document)
        if not is_event and (spans := read_spans(document)) is not None:
            if self._format not in ("auto", *_SPAN_FORMATS):
                raise InvalidInput(f"these are spans, but the format is set to {self._format}")
            return [*spans]
        if self._format in _SPAN_FORMATS:
            raise InvalidInput(f"expected spans, as the format is set to {self._format}")
        if isinstance(document, dict):
            if not is_event and is_bookkeeping(document):
                return []
            return [self._read_event(document, arrival, fallback_id)]
        if not isinstance(document, list) or not document:
            raise InvalidInput(_EXPECTED)
        if self.is_loose_message(document[0]):
            return [self._read_event({"messages": document}, arrival, fallback_id)]
        items = []
        for number, element in enumerate(document):
            try:
                items += self._read_document(element, arrival, fallback_id)
            except InvalidInput as error:
                raise InvalidInput(f"[{number}]: {error}") from None
        return items

    def _read_event(self, document: Json, arrival: float, fallback_id: str) -> Segment:
        fields, history_omitted = self._find_fields(document)
        fields.setdefault("conversation_id", fallback_id)
        try:
            event = Event.model_validate(fields)
        except ValidationError as error:
            raise InvalidInput(describe_validation_error(error)) from None
        if not event.conversation_id:
            raise InvalidInput("the event has no conversation_id (or `id`, or Kafka key)")
        if (event.first_index or 0) + len(event.messages) > MAX_MESSAGES:
            raise InvalidInput(f"the conversation is longer than {MAX_MESSAGES:,} messages")
        messages = self._messages.read(event.messages)
        if len(messages) > 1 and not messages[0].parts and not any(map(is_message, event.messages)):
            raise InvalidInput("messages: none is a message; expected `role` and `content`")
        return Segment(
            conversation_id=event.conversation_id,
            messages=messages,
            timestamp=arrival if event.timestamp is None else min(event.timestamp, arrival),
            agent=event.agent or DEFAULT_AGENT,
            customer_id=event.customer_id,
            event_id=event.event_id,
            first_index=event.first_index,
            tools=_find_tools(event, messages),
            agent_version=event.agent_version,
            model=event.model,
            trace_url=event.trace_url,
            expected_state=event.expected_state or {},
            history_omitted=history_omitted,
            backfill=event.backfill,
        )

    def _find_fields(self, document: Json) -> tuple[Json, bool]:
        """The event's fields, and whether earlier messages are known to be left out."""
        mapped = self._mapping.find_fields(document) if self._mapping.paths else {}
        is_bare = "messages" not in mapped and is_message(document)
        # A message's or a response's `id` is its own.
        has_own_id = is_bare or "object" in document or "choices" in document
        fields = find_fields(document, id_is_conversation=not has_own_id) | mapped
        history_omitted = False
        if is_bare:
            fields["messages"] = [document]
            claude_code.correct_envelope(document, fields)
        else:
            listed = fields.get("messages")
            sent = request_messages(document if isinstance(listed, Mistyped | None) else fields)
            received = response_messages(document)
            if sent is None and not received:
                refuse_mistyped(fields)
                raise self._missing("messages", document)
            fields["messages"] = [*(sent or []), *received] if received else sent
            history_omitted = sent is None or bool(previous_response_id(document))
        refuse_mistyped(fields)
        # With a mistyped path, each event would pass for a conversation of its own.
        named_by = mapped if "messages" in mapped else fields
        if "conversation_id" in self._mapping.paths and "conversation_id" not in named_by:
            raise self._missing("conversation_id", document)
        if "timestamp" not in fields and fields["messages"]:
            time = first_of(as_dict(fields["messages"][-1]), "timestamp", "createdAt", "created_at")
            fields |= {"timestamp": time} if time else {}
        return fields, history_omitted

    def _missing(self, field: str, document: Json) -> InvalidInput:
        keys = list_keys(document)
        if path := self._mapping.paths.get(field):
            return InvalidInput(f"nothing is at field_{field} ({path}); the keys are {keys}")
        if path := suggest_path(document):
            return InvalidInput(
                f"expected `messages` among the keys ({keys}); if they are at {path}, set "
                f"field_messages (TURNWATCH_FIELD_MESSAGES={path})"
            )
        if "resourceLogs" in document or "resourceMetrics" in document:
            return InvalidInput("these are OTLP logs or metrics; expected traces")
        return InvalidInput(f"no messages among the keys ({keys}): {_EXPECTED}")


def _find_tools(event: Event, messages: list[Message]) -> list[ToolSpec]:
    """The event's definitions, and those that an MCP server lists in the conversation."""
    tools = read_tools(event.tools) if event.tools else []
    for item, message in zip(event.messages, messages, strict=True):
        if not message.parts:
            listing: Any = as_dict(item).get("result", item)
            tools += read_tools(as_dict(listing).get("tools"))
    return tools
