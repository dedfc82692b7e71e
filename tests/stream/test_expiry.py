from itertools import islice

from tests.support.kafka import produce, read_topic
from tests.support.ports import wait_until
from tests.support.synthetic import conversations


def test_idle_conversations_leave_nothing_in_the_state_topic(start_worker, kafka_settings):
    def live_rows():
        rows = {(r.partition(), r.key()): r.value() for r in read_topic(kafka_settings, "state")}
        return [row for (_, key), row in rows.items() if row and not key.startswith(b"!")]

    start_worker(conversation_idle="3s", conversation_retention="4s").wait_until_ready()
    produce(kafka_settings, "events", *islice(conversations(), 500))
    wait_until(
        lambda: not live_rows() and sum(1 for _ in read_topic(kafka_settings, "state")) > 500
    )
