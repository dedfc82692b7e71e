"""Keeps each trace's spans in rows until the trace is ready."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct, field

from turnwatch.engine.cache import Cache
from turnwatch.engine.deadlines import Deadlines
from turnwatch.engine.failures import as_invalid_input
from turnwatch.engine.output import Output
from turnwatch.engine.rows import Rows, row_key
from turnwatch.engine.traces import Trace, TraceWaits
from turnwatch.model.spans import Span


class _Buffered(Struct, omit_defaults=True):
    trace: Trace = field(default_factory=Trace)
    wakes_at: float | None = None


class SpanBuffer:
    def __init__(self, rows: Rows, waits: TraceWaits, cache_size: int) -> None:
        self._rows = rows
        self._waits = waits
        self._traces: Cache[_Buffered] = Cache(
            cache_size, lambda key: rows.get(key, _Buffered), rows.put
        )
        self._deadlines = Deadlines(rows, "traces")

    def add(self, span: Span, now: float) -> None:
        key = row_key("t", span.trace_id)
        buffered = self._traces.get(key) or _Buffered()
        if stored := buffered.trace.add(span, now, self._waits):
            self._rows.put(f"{key}/{buffered.trace.size - 1}", stored)
            self._keep(key, buffered, now)

    def advance(self, now: float, output: Output) -> None:
        for key, buffered in self._woken(self._deadlines.take_due(now)):
            if buffered.trace.deadline <= now:
                self._fire(key, buffered, now, output, final=False)
            else:
                self._keep(key, buffered, now)

    def finish(self, now: float, output: Output, limit: int | None) -> bool:
        for key, buffered in self._woken(islice(self._deadlines.take_due(), limit)):
            self._fire(key, buffered, now, output, final=True)
        return self._deadlines.any_pending()

    def save(self) -> None:
        self._traces.save()
        self._deadlines.save()

    def _woken(self, deadlines: Iterator[tuple[float, str]]) -> Iterator[tuple[str, _Buffered]]:
        for due, key in deadlines:
            buffered = self._traces.get(key)
            if buffered and buffered.wakes_at == due:
                buffered.wakes_at = None
                yield key, buffered

    def _fire(
        self, key: str, buffered: _Buffered, now: float, output: Output, *, final: bool
    ) -> None:
        trace = buffered.trace
        span_keys = [f"{key}/{number}" for number in range(trace.size)]
        spans = [self._rows.require(span_key, Span) for span_key in span_keys]
        try:
            if assembled := trace.fire(spans, now, self._waits, final=final):
                output.forwarded.append(assembled)
        except Exception as error:
            output.rejected.append((spans[0], as_invalid_input(error)))
            trace.closed = True
        if trace.closed:
            self._traces.drop(key)
            for stored_key in (key, *span_keys):
                self._rows.delete(stored_key)
        else:
            self._keep(key, buffered, now)

    def _keep(self, key: str, buffered: _Buffered, now: float) -> None:
        if buffered.wakes_at is None or buffered.trace.deadline < buffered.wakes_at:
            buffered.wakes_at = buffered.trace.deadline
            self._deadlines.add(key, buffered.wakes_at, now)
        self._traces.put(key, buffered)
