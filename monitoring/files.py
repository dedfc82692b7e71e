"""The generated files, by their path in the repository."""

import yaml
from grafana_foundation_sdk.cog.encoder import JSONEncoder

from monitoring.alerts import health_alerts, measure_alerts
from monitoring.dashboards import DASHBOARDS
from monitoring.measures import recording_rules


def generated_files() -> dict[str, str]:
    # One group, so that each alert sees the values that were recorded just before it.
    rules = [*recording_rules(), *measure_alerts(), *health_alerts()]
    text = yaml.safe_dump(
        {"groups": [{"name": "turnwatch", "rules": rules}]}, sort_keys=False, width=200
    )
    files = {
        "deploy/prometheus/rules.yml": f"# Written by `make monitoring`, from monitoring/.\n{text}"
    }
    for name, build in DASHBOARDS.items():
        files[f"dashboards/{name}.json"] = (
            JSONEncoder(sort_keys=True, indent=1).encode(build().build()) + "\n"
        )
    return files
