from zlib import crc32

from tests.support.cases import read_cases
from tests.support.splits import SPLITS
from tests.support.workers import Deployment, scan_ids, write_events


def test_a_sample_gives_the_findings_of_scan(shared, kafka_settings, tmp_path):
    """Each customer's conversations are sent in one of the three ways, or left out."""
    whole, events = [], []
    for case in read_cases(shared):
        share = crc32(str(case.get("customer_id") or case["id"]).encode()) % 30
        if share < len(SPLITS):
            whole.append(case)
            events += SPLITS[share](case)
    policy = shared / "corpus" / "refusals.policy.yaml"
    with Deployment(tmp_path, kafka_settings | {"policy": policy}) as deployment:
        deployment.publish(write_events(tmp_path / "events.jsonl", events))
        expected = scan_ids(write_events(tmp_path / "whole.jsonl", whole), policy=policy)
        found = {finding.id for finding in deployment.findings()}
    assert len(expected) > 50
    assert (len(expected - found), len(found - expected)) == (0, 0)
