global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - ../helm/rules/alerts.yaml
  # - ../helm/rules/market.yaml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  # The rules select this job name. Scrape every replica itself, never a load balancer.
  - job_name: settlement-scorer
    dns_sd_configs:
      - names: [scorer]
        type: A
        port: 6066
