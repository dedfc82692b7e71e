global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [rules.yml]
alerting:
  alertmanagers:
    - static_configs: [{targets: ["alertmanager:9093"]}]
scrape_configs:
  - job_name: turnwatch
    static_configs: [{targets: ["serve:8787"]}]
  - job_name: turnwatch-worker
    dns_sd_configs: [{names: [worker], type: A, port: 9464}]
