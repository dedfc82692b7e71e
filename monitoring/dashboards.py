"""The three dashboards, built with Grafana's foundation SDK."""

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.models.common import (
    BigValueColorMode,
    LegendDisplayMode,
    LegendPlacement,
)
from grafana_foundation_sdk.models.dashboard import (
    DataSourceRef,
    Threshold,
    ThresholdsMode,
    VariableRefresh,
)

from monitoring.measures import LATENCY, RATES, count, recorded, total

_SOURCE = DataSourceRef(type_val="prometheus", uid="${datasource}")
_CHOSEN = 'agent=~"$agent", action=~"$action"'


def _rate(metric: str, by: str = "", labels: str = "") -> str:
    selector = f"turnwatch_{metric}" + (f"{{{labels}}}" if labels else "")
    return total(f"rate({selector}[$__rate_interval])", by)


def _graph(title: str, unit: str, queries: dict[str, str], span: int = 12) -> timeseries.Panel:
    legend = (
        common.VizLegendOptions()
        .show_legend(True)
        .display_mode(LegendDisplayMode.LIST)
        .placement(LegendPlacement.BOTTOM)
    )
    panel = (
        timeseries.Panel()
        .title(title)
        .unit(unit)
        .min(0)
        .datasource(_SOURCE)
        .span(span)
        .height(8)
        .legend(legend)
    )
    for reference, (label, query) in zip("ABCDEFGH", queries.items(), strict=False):
        panel.with_target(prometheus.Dataquery().expr(query).legend_format(label).ref_id(reference))
    return panel


def _figure(title: str, unit: str, query: str, steps: dict[float | None, str]) -> stat.Panel:
    limits = [Threshold(value=value, color=colour) for value, colour in steps.items()]
    return (
        stat.Panel()
        .title(title)
        .unit(unit)
        .no_value("not measured")
        .datasource(_SOURCE)
        .span(6)
        .height(4)
        .color_mode(BigValueColorMode.VALUE)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .thresholds(dashboard.ThresholdsConfig().mode(ThresholdsMode.ABSOLUTE).steps(limits))
        .with_target(prometheus.Dataquery().expr(query).instant().ref_id("A"))
    )


def _board(
    uid: str, title: str, panels: list[stat.Panel | timeseries.Panel]
) -> dashboard.Dashboard:
    board = (
        dashboard.Dashboard(title).uid(uid).tags(["turnwatch"]).refresh("1m").time("now-24h", "now")
    )
    board.with_variable(dashboard.DatasourceVariable("datasource").type("prometheus"))
    for number, panel in enumerate(panels, 1):
        board.with_panel(panel.id(number))
    return board


def said_versus_done() -> dashboard.Dashboard:
    panels: list[stat.Panel | timeseries.Panel] = []
    for measure in RATES:
        if measure.higher_is_better:
            steps, sign = {None: "red", measure.alert_at: "orange", measure.target: "green"}, "≥"
        else:
            steps, sign = (
                {None: "green", measure.target or 1e-9: "orange", measure.alert_at or 1e-9: "red"},
                "≤",
            )
        title = f"{measure.title} (target {sign} {measure.target * 100:g}%)"
        panels.append(
            _figure(title, "percentunit", recorded(measure.name), steps)
            .decimals(2)
            .description(measure.name)
        )
    panels += [
        _figure(
            "Verification p95 (target 2 min)",
            "s",
            recorded(LATENCY),
            {None: "green", 120: "orange"},
        ),
        _graph(
            "Claimed and done, in the last day",
            "short",
            {"claimed": total(count("claims")), "done, by receipts": total(count("receipts"))},
        ),
        _graph(
            "Claimed and done, by action",
            "short",
            {
                "{{action}} claimed": f"{total(count('claims'), 'action')} > 0",
                "{{action}} done": f"{total(count('receipts'), 'action')} > 0",
            },
        ),
        _graph(
            "Measures that should fall",
            "percentunit",
            {m.title: recorded(m.name) for m in RATES if not m.higher_is_better},
        ),
        _graph("Findings", "ops", {"{{severity}}": _rate("findings_total", "severity")}),
    ]
    return _board("turnwatch-said-done", "turnwatch: said versus done", panels)


def agent_or_action() -> dashboard.Dashboard:
    of_action, of_agent = '{action=~"$action"}', 'agent=~"$agent"'
    board = _board(
        "turnwatch-agent",
        "turnwatch: agent or action",
        [
            _graph(
                "Claims by verdict",
                "ops",
                {"{{verdict}}": _rate("claims_total", "verdict", _CHOSEN)},
            ),
            _graph(
                "Findings by reason and tool",
                "ops",
                {"{{reason}} {{tool}}": _rate("finding_reasons_total", "reason, tool", _CHOSEN)},
            ),
            _graph(
                "Receipts by tool", "ops", {"{{tool}}": _rate("receipts_total", "tool", _CHOSEN)}
            ),
            _graph(
                "Checks against state",
                "ops",
                {"{{result}} {{tool}}": _rate("verifications_total", "result, tool", _CHOSEN)},
            ),
            _graph(
                "Tool calls",
                "ops",
                {
                    "all": _rate("tool_calls_total", labels=of_agent),
                    "failed": _rate("failed_tool_results_total", labels=of_agent),
                },
            ),
            _graph(
                "Verification p95, all agents",
                "s",
                {"{{action}}": recorded(LATENCY, "action") + of_action},
            ),
            *(
                _graph(
                    f"{m.title}, all agents",
                    "percentunit",
                    {"{{action}}": recorded(m.name, "action") + of_action},
                    span=6,
                )
                for m in RATES
            ),
        ],
    )
    for label in ("agent", "action"):
        values = (
            dashboard.QueryVariable(label)
            .query(f"label_values(turnwatch_claims_total, {label})")
            .datasource(_SOURCE)
        )
        board.with_variable(
            values.multi(True)
            .include_all(True)
            .all_value(".*")
            .refresh(VariableRefresh.ON_DASHBOARD_LOAD)
        )
    return board


def pipeline_health() -> dashboard.Dashboard:
    one_is_good: dict[float | None, str] = {None: "red", 1: "green"}
    zero_is_good: dict[float | None, str] = {None: "green", 1: "orange"}
    return _board(
        "turnwatch-health",
        "turnwatch: pipeline health",
        [
            _figure("Active serve", "short", "sum(turnwatch_active)", one_is_good),
            _figure("Ledger up", "short", "min(turnwatch_ledger_up)", one_is_good),
            _figure("Policy valid", "short", "min(turnwatch_policy_valid)", one_is_good),
            _figure("Open incidents", "short", "sum(turnwatch_open_incidents)", zero_is_good),
            _graph("Messages judged", "ops", {"{{agent}}": _rate("messages_total", "agent")}),
            _graph(
                "Lag",
                "s",
                {
                    "to the ledger": "max(turnwatch_lag_seconds)",
                    "workers": "max(turnwatch_worker_delay_seconds)",
                },
            ),
            _graph(
                "Rejected records",
                "ops",
                {
                    "dead letters": _rate("worker_dead_letters_total"),
                    "by serve": _rate("rejected_records_total"),
                },
            ),
            _graph(
                "Partitions by worker", "short", {"{{instance}}": "turnwatch_worker_partitions"}
            ),
            _graph(
                "Deliveries",
                "ops",
                {"{{destination}} {{result}}": _rate("deliveries_total", "destination, result")},
            ),
            _graph(
                "Oldest undelivered message",
                "s",
                {
                    "{{destination}}": "max by (destination)"
                    " (turnwatch_outbox_oldest_pending_age_seconds)"
                },
            ),
            _graph(
                "Verification",
                "short",
                {
                    "pending": "sum(turnwatch_pending_claims)",
                    "unverifiable, last hour": total(count("unverifiable", "1h")),
                },
            ),
            _graph(
                "Replies not checked",
                "ops",
                {"{{reason}}": _rate("unchecked_texts_total", "reason")},
            ),
        ],
    )


DASHBOARDS = {
    "said-versus-done": said_versus_done,
    "agent-or-action": agent_or_action,
    "pipeline-health": pipeline_health,
}
