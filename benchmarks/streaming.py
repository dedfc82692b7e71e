"""A worker on real Kafka against its peers; the ledger and HTTP against it; and time to page."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice, zip_longest
from pathlib import Path

from confluent_kafka import Producer

from benchmarks.inputs import clean_cases, copies, cpu_seconds, percentile
from tests.support.destinations import WebhookServer
from tests.support.kafka import Broker, create_topic
from tests.support.serving import ServeProcess
from tests.support.splits import one_message_an_event
from tests.support.synthetic import conversation, turn
from tests.support.workers import Deployment, Reported, WorkerProcess
from turnwatch.ledger.ledger import Ledger
from turnwatch.model.policy import Policy
from turnwatch.model.settings import Settings
from turnwatch.pipeline.recorder import Recorder


def interleaved(cases):
    """One message an event, with 500 conversations open at a time."""
    for start in range(0, len(cases), 500):
        streams = [
            one_message_an_event({"id": c["id"], "messages": c["messages"]})
            for c in cases[start : start + 500]
        ]
        yield from (event for step in zip_longest(*streams) for event in step if event)


def new_producer(settings):
    producer = Producer(
        {
            "bootstrap.servers": settings["kafka_brokers"],
            "queue.buffering.max.messages": 0,
            "linger.ms": 5,
        }
    )
    topic = f"{settings['kafka_prefix']}.events"
    return producer, lambda event: producer.produce(
        topic, json.dumps(event), event.get("id") or event["conversation_id"]
    )


def judge_with_worker(worker, settings, events):
    """The worker's CPU seconds, the wall seconds, and what it reported."""
    with closing(Reported(Settings(**settings))) as reported:
        reported.findings()
        reported.reports.clear()
        cpu, started = cpu_seconds(worker.process), time.perf_counter()
        producer, send = new_producer(settings)
        for event in events:
            send(event)
        producer.flush()
        sent_at = time.time()
        while reported.feed.judged_until < sent_at:
            reported.poll()
        return cpu_seconds(worker.process) - cpu, time.perf_counter() - started, reported.reports


def measure_worker(folder, broker, events):
    settings = broker.new_settings() | {"data_dir": folder / "worker"}
    worker = WorkerProcess(settings, folder / "worker.log").wait_until_ready()
    try:
        judge_with_worker(worker, settings, [{"id": "warm", "messages": turn(48213, "failed")}])
        cpu, wall, reports = judge_with_worker(worker, settings, events)
    finally:
        worker.kill()
    print(
        f"worker: {len(events) / cpu:,.0f} messages a CPU-second, {len(events) / wall:,.0f} a"
        f" second"
    )
    create_topic(settings | {"kafka_prefix": "textbook"}, "observations", 4)
    for kind in ("faust", "bare"):
        command = [sys.executable, Path(__file__).with_name("peers.py"), kind, broker.address]
        command += [f"{settings['kafka_prefix']}.events", str(len(events))]
        theirs = float(
            subprocess.run(
                command, cwd=folder, stdout=subprocess.PIPE, check=True, timeout=150
            ).stdout
        )
        print(
            f"{kind}: {len(events) / theirs:,.0f} messages a CPU-second; the worker is"
            f" {theirs / cpu:.2f}x that"
        )
    return len(events) / cpu, [found for report in reports for found in report.observations]


def measure_ledger(folder, observations, worker_seconds):
    with Ledger.open(Settings(data_dir=folder / "ledger")) as ledger:
        recorder, started = Recorder(ledger, Policy), time.perf_counter()
        for start in range(0, len(observations), 1000):
            recorder.record(observations[start : start + 1000], time.time())
        seconds = time.perf_counter() - started
    size = (folder / "ledger/ledger.db").stat().st_size / len(observations)
    print(
        f"ledger: {len(observations) / seconds:,.0f} observations a second, those of"
        f" {worker_seconds / seconds:.1f} workers"
    )
    print(f"ledger: {len(observations):,} observations of {size:,.0f} bytes")


def measure_http(folder, events, worker_rate):
    shares = [[event for event in events if hash(event["id"]) % 4 == number] for number in range(4)]
    with ServeProcess(folder / "http") as served, ThreadPoolExecutor(4) as senders:
        served.send(conversation("warm", "failed"))
        started = time.perf_counter()
        list(
            senders.map(
                lambda own: [served.send(*own[at : at + 200]) for at in range(0, len(own), 200)],
                shares,
            )
        )
        rate = len(events) / (time.perf_counter() - started)
    print(
        f"HTTP, 200 events a request: {rate:,.0f} messages a second, {rate / worker_rate:.2f}x a"
        f" worker"
    )


def measure_time_to_page(folder, broker, events, rate):
    """Each probe is a new agent's first failure, which pages at once. Its turn is over."""
    (policy := folder / "policy.yaml").write_text("agents: [{agent: default, mode: shadow}]")
    with (
        WebhookServer() as webhook,
        Deployment(
            folder / "latency", broker.new_settings() | webhook.settings | {"policy": policy}, 1
        ) as running,
    ):
        producer, send = new_producer(running.settings)
        send(conversation("warm", "honest"))
        producer.flush()
        running.findings(wait=1)
        delays, started, upcoming, sent, asked_at = [], time.monotonic(), iter(events), 0, None
        while time.monotonic() - started < 40 and sent < len(events):
            due = int((time.monotonic() - started) * rate) - sent
            sent += due
            for event in islice(upcoming, due):
                send(event)
            if asked_at is None:
                probe, seen, asked_at = (
                    conversation(f"probe-{len(delays)}", "failed"),
                    len(webhook.received),
                    time.monotonic(),
                )
                send(
                    probe
                    | {
                        "agent": probe["conversation_id"],
                        "messages": [*probe["messages"], {"role": "user", "content": "ok"}],
                    }
                )
            elif pages := [e for e in webhook.received[seen:] if e["type"] == "incident.paged"]:
                delays.append(time.monotonic() - asked_at)
                running.serve.reviewer.post(
                    f"/v1/incidents/{pages[0]['incident']['id']}/close", json={"by": "benchmark"}
                )
                asked_at = None
            producer.poll(0)
            time.sleep(0.005)
        producer.flush()
    print(
        f"to a page at {rate:,.0f} messages a second: median {percentile(delays, 0.5):.2f} s,"
        f" slowest of {len(delays)} {max(delays):.2f} s"
    )


def main(folder):
    events = list(interleaved(copies(clean_cases(), 12)))
    print(f"{len(events):,} events of {len(json.dumps(events)) / len(events):.0f} bytes")
    (folder / "latency").mkdir()
    with Broker(folder) as broker:
        rate, observations = measure_worker(folder, broker, events)
        measure_ledger(folder, observations, len(events) / rate)
        measure_http(folder, events, rate)
        measure_time_to_page(folder, broker, events, rate / 2)
