"""The ledger's counters as Prometheus metric families."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from prometheus_client.metrics_core import Metric as Family

from turnwatch.ledger.counters import Sample, bucket_label
from turnwatch.model.actions import ACTIONS
from turnwatch.model.events import DEFAULT_AGENT
from turnwatch.model.metrics import Metric

_Series = dict[tuple[str, ...], float]


def families(
    metrics: Iterable[Metric], samples: Sequence[Sample], actions: Iterable[str] = ()
) -> Iterator[Family]:
    """Each known label set is there at zero, since a series born at 1 shows no `increase()`."""
    stored: dict[str, list[tuple[dict[str, str], float]]] = defaultdict(list)
    known = {"agent": {DEFAULT_AGENT}, "action": {*ACTIONS, *actions}}
    for name, labels, value in samples:
        stored[name].append((labels, value))
        for label in known.keys() & labels.keys():
            known[label].add(labels[label])
    for metric in metrics:
        family = Family(metric.name.removesuffix("_total"), metric.help, metric.kind)
        zeros = list(_known_label_sets(metric, known))
        for suffix in ("_bucket", "_count", "_sum") if metric.buckets else ("",):
            names, keys = metric.labels, zeros
            if suffix == "_bucket":
                bounds = [bucket_label(bound) for bound in (*metric.buckets, float("inf"))]
                names, keys = (*names, "le"), [(*key, le) for key in zeros for le in bounds]
            series: _Series = dict.fromkeys(keys, 0)
            for labels, value in stored[metric.name + suffix]:
                series[tuple(labels[name] for name in names)] = value
            for key, value in series.items():
                family.add_sample(metric.name + suffix, dict(zip(names, key, strict=True)), value)
        yield family


def _known_label_sets(metric: Metric, known: dict[str, set[str]]) -> Iterator[tuple[str, ...]]:
    for fixed in metric.zeros:
        yield from product(*([fixed[n]] if n in fixed else sorted(known[n]) for n in metric.labels))
