"""The whole corpus through real Kafka. Pytest collects it only by name: `make corpus-kafka`."""

import pytest

from tests.support.cases import read_cases
from tests.support.splits import SPLITS
from tests.support.workers import Deployment, scan_ids, write_events


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("split", SPLITS)
def test_the_corpus_gives_the_findings_of_scan(shared, split, kafka_settings, tmp_path):
    policy = shared / "corpus" / "refusals.policy.yaml"
    expected = scan_ids(*sorted(shared.glob("corpus/*.cases.jsonl")), policy=policy)
    corpus = read_cases(shared)
    events = write_events(tmp_path / "events.jsonl", [e for case in corpus for e in split(case)])
    with Deployment(tmp_path, kafka_settings | {"policy": policy}) as deployment:
        deployment.publish(events)
        found = {finding.id for finding in deployment.findings(timeout=3000)}
    print(f"{split.__name__}: {len(corpus):,} conversations, {len(found):,} findings")
    assert expected
    assert (len(expected - found), len(found - expected)) == (0, 0)
