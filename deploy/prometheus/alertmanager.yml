route:
  receiver: ticket
  # Never by model: one fault that hits 300 models is one notification.
  group_by: [namespace, job, alertname]
  # Longer than a scrape plus a rule evaluation, so every replica's models arrive together.
  group_wait: 90s
  group_interval: 5m
  repeat_interval: 24h
  routes:
    - receiver: page
      matchers: ['severity="critical"']
      # A draw-blind model drifts too, so both kinds of page share a group.
      # An alert that joins the group is sent within group_interval, whatever is already open.
      group_by: [namespace, job]
      repeat_interval: 4h

inhibit_rules:
  - source_matchers: ['alertname="ScorerDrawFloorBreached"']
    target_matchers: ['alertname="ScorerDrawFloorBelow"']
    equal: [namespace, job, model]
  - source_matchers: ['alertname="ScorerNoPredictions"']
    target_matchers: ['alertname="ScorerModelSilent"']
    equal: [namespace, job]
  - source_matchers: ['alertname="ScorerBrokerUnreachable"']
    target_matchers: ['alertname=~"ScorerShardsUnserved|ScorerLagging"']
    equal: [namespace, job]
  # While events are not being read, the feeds only look dead.
  - source_matchers: ['alertname=~"ScorerBrokerUnreachable|ScorerLagging|ScorerWorkerStalled|ScorerDiskFull"']
    target_matchers: ['alertname=~"ScorerResultsOverdue|ScorerNoPredictions|ScorerModelSilent|ScorerJoinCoverageLow"']
    equal: [namespace, job]

# Until you add an integration to each, alerts show only in Alertmanager's own page.
receivers:
  - name: page
  - name: ticket
