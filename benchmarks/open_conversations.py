"""A worker's memory with 100,000 open conversations, and how long it takes to recover them."""

import shutil
import time

from benchmarks.inputs import clean_cases, copies, memory_mb
from benchmarks.streaming import judge_with_worker
from tests.support.kafka import Broker
from tests.support.ports import wait_until
from tests.support.workers import WorkerProcess

CONVERSATIONS = 100_000


def main(folder):
    cases = clean_cases()
    events = copies(cases, CONVERSATIONS // len(cases) + 1)[:CONVERSATIONS]
    with Broker(folder) as broker:
        settings = broker.new_settings() | {"data_dir": folder / "worker"}
        worker, peak = WorkerProcess(settings, folder / "worker.log").wait_until_ready(), 0
        try:
            for start in range(0, CONVERSATIONS, 10_000):
                judge_with_worker(worker, settings, events[start : start + 10_000])
                peak = max(peak, memory_mb(worker.process))
            disk = sum(path.stat().st_size for path in settings["data_dir"].rglob("*")) / 2**20
            print(
                f"{CONVERSATIONS:,} open conversations: {peak:.0f} MB of memory, {disk:.0f} MB"
                f" on disk"
            )
            for name in ("with its disk", "from Kafka alone"):
                worker.stop()
                if name == "from Kafka alone":
                    shutil.rmtree(settings["data_dir"])
                started = time.perf_counter()
                worker.start()
                wait_until(worker.is_ready, 900)
                print(
                    f"ready again {name}: {time.perf_counter() - started:.0f} s,"
                    f" {memory_mb(worker.process):.0f} MB"
                )
        finally:
            worker.kill()
