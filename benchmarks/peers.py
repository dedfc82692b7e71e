"""The yardsticks for a worker: `peers.py faust|bare BROKER TOPIC COUNT` prints its CPU seconds.

Each skips the first event as start-up. Faust runs the same detectors; the bare consumer parses.
"""

import asyncio
import json
import os
import sys
import time

from confluent_kafka import Consumer

kind, broker, topic, count = *sys.argv[1:4], int(sys.argv[4])


def bare():
    consumer = Consumer(
        {"bootstrap.servers": broker, "group.id": "bare", "auto.offset.reset": "earliest"}
    )
    consumer.subscribe([topic])
    consumer.poll(60)
    started, seen = time.process_time(), 1
    while seen < count:
        seen += len([json.loads(message.value()) for message in consumer.consume(2000, 0.1)])
    print(time.process_time() - started)


async def textbook_faust():
    import faust
    import msgspec

    import turnwatch
    from turnwatch.detectors.judge import Judge
    from turnwatch.detectors.memory import Memory
    from turnwatch.formats.messages import MessageReader
    from turnwatch.model.counts import Counts
    from turnwatch.model.messages import Segment
    from turnwatch.model.policy import Policy

    class Event(faust.Record):
        id: str
        messages: list

    app = faust.App(
        "textbook",
        broker=f"kafka://{broker}",
        store="rocksdb://",
        web_enabled=False,
        topic_partitions=4,
    )
    table, observations = (
        app.Table("memory", partitions=4),
        app.topic("textbook.observations", value_serializer="raw", internal=True),
    )
    judge, reader = Judge(Policy()), MessageReader("auto")
    turnwatch.check([{"role": "assistant", "content": "I've sent it."}])

    @app.agent(app.topic(topic, value_type=Event))
    async def read(events):
        async for number, event in events.enumerate(1):
            if number == 1:
                started = time.process_time()
            index, saved = table.get(event.id) or (0, {})
            memory, messages = (
                msgspec.convert(saved, Memory, str_keys=True),
                reader.read(event.messages),
            )
            found = judge.read(
                memory, Segment(event.id, messages, time.time()), messages, index, Counts()
            )
            table[event.id] = index + len(messages), msgspec.to_builtins(memory)
            for observation in found:
                await observations.send(value=observation.model_dump_json().encode())
            if number == count:
                print(time.process_time() - started, flush=True)
                os._exit(0)

    await app.start()
    await app.wait_until_stopped()


bare() if kind == "bare" else asyncio.run(textbook_faust())
