# Opt-in, beside alerts.yaml: most honest models trail the bookmakers, so the margin is a business choice.
groups:
  - name: scorer-market
    rules:
      # scorer_model_silent exists only for active models, so a retired one drops out.
      - record: model:scorer_market_log_loss_gap_lower_bound:max
        expr: |
          max by (namespace, job, model) (
            scorer_market_log_loss_gap_lower_bound{job="settlement-scorer", window="last500"}
            and on (namespace, job, model) scorer_model_silent{job="settlement-scorer"}
          )

      - alert: ScorerWorseThanMarket
        expr: last_over_time(model:scorer_market_log_loss_gap_lower_bound:max{job="settlement-scorer"}[1h]) > 0.02
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A model's probabilities are clearly worse than the odds.
          description: '{{ $labels.model }} loses at least {{ $value | printf "%.3f" }} nats a match to the market.'
          model_url: 'http://127.0.0.1:6066/model?name={{ urlquery $labels.model }}'
          runbook_url: docs/runbook.md#scorerworsethanmarket
