# The one copy of the alert rules. Plain Prometheus loads this file as it is. The chart narrows the
# job selector to its own release and fills in the two kinds of link, so keep their spelling uniform.
#
# Only a draw-blind or drifting model is `critical`. Everything else is a `warning`, for a ticket.
#
# A restart or handover can leave a gauge with no exporter, or two. So each is first recorded without
# its pod's labels, and alerts read the last recorded value: a gap under an hour changes nothing.
# A model that is missing for five minutes from a whole deployment was retracted, and is recorded as 0.
# All are in one group, since only there does a rule see the records of the same evaluation.
groups:
  - name: scorer
    rules:
      - record: job:scorer_shards:unserved
        expr: |
          max by (namespace, job) (scorer_shards{job="settlement-scorer"})
          - (
            count by (namespace, job) (
              max by (namespace, job, shard) (scorer_shard_serving{job="settlement-scorer"}) == 1
            )
            or max by (namespace, job) (scorer_shards{job="settlement-scorer"}) * 0
          )
      - record: job:scorer_whole:bool
        expr: |
          (max_over_time(job:scorer_shards:unserved{job="settlement-scorer"}[5m]) == bool 0)
          * min by (namespace, job) (scorer_caught_up{job="settlement-scorer"})
      # The pooled twin joins each record as the series with no `model`.
      - record: model:scorer_draw_floor_breached:max
        expr: |
          max by (namespace, job, model) (
            scorer_draw_floor_breached{job="settlement-scorer"}
            or scorer_pooled_draw_floor_breached{job="settlement-scorer"}
          )
          or (
            0 * (last_over_time(model:scorer_draw_floor_breached:max{job="settlement-scorer", model!=""}[1h]) == 1)
            unless last_over_time(model:scorer_draw_floor_breached:max{job="settlement-scorer"}[4m30s])
            and on (namespace, job) job:scorer_whole:bool{job="settlement-scorer"} == 1
          )
      - record: model:scorer_draw_floor_below:max
        expr: |
          max by (namespace, job, model) (
            scorer_draw_floor_below{job="settlement-scorer"}
            or scorer_pooled_draw_floor_below{job="settlement-scorer"}
          )
          or (
            0 * (last_over_time(model:scorer_draw_floor_below:max{job="settlement-scorer", model!=""}[1h]) == 1)
            unless last_over_time(model:scorer_draw_floor_below:max{job="settlement-scorer"}[4m30s])
            and on (namespace, job) job:scorer_whole:bool{job="settlement-scorer"} == 1
          )
      - record: model:scorer_calibration_drift_firing:max
        expr: |
          max by (namespace, job, model) (
            scorer_calibration_drift_firing{job="settlement-scorer"}
            or scorer_pooled_calibration_drift_firing{job="settlement-scorer"}
          )
          or (
            0 * (last_over_time(model:scorer_calibration_drift_firing:max{job="settlement-scorer", model!=""}[1h]) == 1)
            unless last_over_time(model:scorer_calibration_drift_firing:max{job="settlement-scorer"}[4m30s])
            and on (namespace, job) job:scorer_whole:bool{job="settlement-scorer"} == 1
          )
      # These gauges come with the pooled ones, which need every replica to answer.
      - record: model:scorer_early_warning_firing:max
        expr: |
          max by (namespace, job, model) (scorer_early_warning_firing{job="settlement-scorer"})
          or (
            0 * (last_over_time(model:scorer_early_warning_firing:max{job="settlement-scorer", model!=""}[1h]) == 1)
            unless last_over_time(model:scorer_early_warning_firing:max{job="settlement-scorer"}[4m30s])
            and on (namespace, job) scorer_pooled_draw_floor_breached{job="settlement-scorer"}
          )
      - record: model:scorer_model_silent:max
        expr: |
          max by (namespace, job, model, family) (scorer_model_silent{job="settlement-scorer"})

      # What the descriptions look up. Were these an alert's labels, each change would page afresh.
      # The value of a `timestamp` record is the time, so that the newest labels have the largest.
      - record: model_cause:scorer_calibration_drift_cause:timestamp
        expr: |
          max by (namespace, job, model, cause) (
            scorer_calibration_drift_cause{job="settlement-scorer"}
            or scorer_pooled_calibration_drift_cause{job="settlement-scorer"}
          ) * time() > 0
      - record: model_place:scorer_calibration_drift_info:timestamp
        expr: |
          max by (namespace, job, model, competition, onset, market_missed) (
            scorer_calibration_drift_info{job="settlement-scorer"}
            or scorer_pooled_calibration_drift_info{job="settlement-scorer"}
          ) * time() > 0
      - record: model:scorer_calibration_drift_size_points:max
        expr: |
          max by (namespace, job, model) (
            scorer_calibration_drift_size_points{job="settlement-scorer"}
            or scorer_pooled_calibration_drift_size_points{job="settlement-scorer"}
          )
      - record: model_place:scorer_draw_floor_info:timestamp
        expr: |
          max by (namespace, job, model, competition) (
            scorer_draw_floor_info{job="settlement-scorer"} or scorer_pooled_draw_floor_info{job="settlement-scorer"}
          ) * time() > 0
      - record: model_cause:scorer_early_warning_cause:timestamp
        expr: max by (namespace, job, model, cause) (scorer_early_warning_cause{job="settlement-scorer"}) * time() > 0

      - alert: ScorerDrawFloorBreached
        expr: last_over_time(model:scorer_draw_floor_breached:max{job="settlement-scorer"}[1h]) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Forecasts all but ignore the draw.
          description: >-
            {{ or $labels.model "The pool of all models" }} emits draws far under its floor
            {{- range printf `topk(1, last_over_time(model_place:scorer_draw_floor_info:timestamp{job=%q, namespace=%q, model=%q}[1h]))`
            $labels.job $labels.namespace $labels.model | query }}{{ with .Labels.competition }} in {{ . }}{{ end }}{{ end }}.
          model_url: &model-view 'http://127.0.0.1:6066/{{ with $labels.model }}model?name={{ urlquery . }}{{ end }}'
          runbook_url: docs/runbook.md#scorerdrawfloorbreached

      - alert: ScorerDrawFloorBelow
        expr: last_over_time(model:scorer_draw_floor_below:max{job="settlement-scorer"}[1h]) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Draw emission is under its floor.
          description: >-
            {{ or $labels.model "The pool of all models" }} emits fewer draws than its floor
            {{- range printf `topk(1, last_over_time(model_place:scorer_draw_floor_info:timestamp{job=%q, namespace=%q, model=%q}[1h]))`
            $labels.job $labels.namespace $labels.model | query }}{{ with .Labels.competition }} in {{ . }}{{ end }}{{ end }}.
          model_url: *model-view
          runbook_url: docs/runbook.md#scorerdrawfloorbelow

      - alert: ScorerCalibrationDrift
        expr: last_over_time(model:scorer_calibration_drift_firing:max{job="settlement-scorer"}[1h]) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Forecast probabilities no longer match the results.
          description: >-
            {{ or $labels.model "The pool of all models" }} has drifted:
            {{ range printf `topk(1, last_over_time(model_cause:scorer_calibration_drift_cause:timestamp{job=%q, namespace=%q, model=%q}[1h]))`
            $labels.job $labels.namespace $labels.model | query }}{{ .Labels.cause }}{{ end }}
            {{- range printf `last_over_time(model:scorer_calibration_drift_size_points:max{job=%q, namespace=%q, model=%q}[1h])`
            $labels.job $labels.namespace $labels.model | query }}, by {{ printf "%.1f" .Value }} points{{ end }}
            {{- range printf `topk(1, last_over_time(model_place:scorer_calibration_drift_info:timestamp{job=%q, namespace=%q, model=%q}[1h]))`
            $labels.job $labels.namespace $labels.model | query }}{{ with .Labels.competition }} in {{ . }}{{ end }}
            {{- with .Labels.onset }} since {{ . }}{{ end }}
            {{- if eq .Labels.market_missed "true" }}. The market missed too
            {{- else if eq .Labels.market_missed "false" }}. The market did not miss{{ end }}{{ end }}.
          model_url: *model-view
          runbook_url: docs/runbook.md#scorercalibrationdrift

      - alert: ScorerEarlyWarning
        expr: last_over_time(model:scorer_early_warning_firing:max{job="settlement-scorer"}[1h]) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A model's forecasts have moved away from the market.
          description: >-
            {{ $labels.model }} has moved away from the market:
            {{ range printf `topk(1, last_over_time(model_cause:scorer_early_warning_cause:timestamp{job=%q, namespace=%q, model=%q}[1h]))`
            $labels.job $labels.namespace $labels.model | query }}{{ .Labels.cause }}{{ end }}.
          model_url: *model-view
          runbook_url: docs/runbook.md#scorerearlywarning

      # A new version may live on another replica. If it predicts, the old one was replaced, not lost.
      - alert: ScorerModelSilent
        expr: |
          last_over_time(model:scorer_model_silent:max{job="settlement-scorer"}[1h]) == 1
          unless on (namespace, job, family)
          last_over_time(model:scorer_model_silent:max{job="settlement-scorer"}[1h]) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A model has stopped predicting.
          description: '{{ $labels.model }} has sent nothing, although its competitions have played.'
          model_url: *model-view
          runbook_url: docs/runbook.md#scorermodelsilent

      # The next four combine replicas, so they are recorded only while no shard is missing.
      - record: job:scorer_overdue_fixtures:max
        expr: |
          max by (namespace, job) (scorer_overdue_fixtures{job="settlement-scorer"})
          and on (namespace, job) job:scorer_shards:unserved{job="settlement-scorer"} == 0
      - record: job:scorer_silence:bool
        expr: |
          (
            max by (namespace, job) (scorer_silence_start_timestamp_seconds{job="settlement-scorer"})
            > bool max by (namespace, job) (scorer_last_forecast_timestamp_seconds{job="settlement-scorer"})
          )
          and on (namespace, job) job:scorer_shards:unserved{job="settlement-scorer"} == 0
      - record: job:scorer_due_fixtures:max
        expr: |
          max by (namespace, job) (scorer_due_fixtures{job="settlement-scorer"})
          and on (namespace, job) job:scorer_shards:unserved{job="settlement-scorer"} == 0
      - record: job:scorer_due_predictions_joined:ratio
        expr: |
          sum by (namespace, job) (scorer_due_predictions_joined{job="settlement-scorer"})
          / (sum by (namespace, job) (scorer_due_predictions{job="settlement-scorer"}) > 0)
          and on (namespace, job) job:scorer_shards:unserved{job="settlement-scorer"} == 0

      - alert: ScorerResultsOverdue
        expr: last_over_time(job:scorer_overdue_fixtures:max{job="settlement-scorer"}[1h]) >= 3
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Results have stopped arriving.
          description: At least {{ $value }} fixtures since the newest result should have ended and have none.
          runbook_url: docs/runbook.md#scorerresultsoverdue

      - alert: ScorerNoPredictions
        expr: last_over_time(job:scorer_silence:bool{job="settlement-scorer"}[1h]) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Results are arriving, but no model predicts.
          description: A round of matches has been played since any model was last heard from.
          runbook_url: docs/runbook.md#scorernopredictions

      - alert: ScorerJoinCoverageLow
        expr: |
          last_over_time(job:scorer_due_predictions_joined:ratio{job="settlement-scorer"}[1h]) < 0.5
          and last_over_time(job:scorer_due_fixtures:max{job="settlement-scorer"}[1h]) >= 10
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Most recent predictions find no result.
          description: Only {{ $value | humanizePercentage }} of the last week's due predictions joined a result.
          runbook_url: docs/runbook.md#scorerjoincoveragelow

      # increase() misses what a pod counted before its first scrape, so a new pod's whole count is used.
      - alert: ScorerEventsRejected
        expr: |
          sum by (namespace, job, kind, reason) (
            (
              max_over_time(scorer_rejected_events_total{job="settlement-scorer"}[6h])
              unless last_over_time(scorer_rejected_events_total{job="settlement-scorer"}[1h] offset 6h)
            )
            or increase(scorer_rejected_events_total{job="settlement-scorer"}[6h])
          ) >= 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A producer is sending events that cannot be scored.
          description: About {{ $value | printf "%.0f" }} {{ $labels.kind }} records were rejected as {{ $labels.reason }} in six hours.
          runbook_url: docs/runbook.md#scorereventsrejected

      - alert: ScorerSourceRecordsLost
        expr: |
          sum by (namespace, job, topic) (
            (
              max_over_time(scorer_source_records_lost_total{job="settlement-scorer"}[6h])
              unless last_over_time(scorer_source_records_lost_total{job="settlement-scorer"}[1h] offset 6h)
            )
            or increase(scorer_source_records_lost_total{job="settlement-scorer"}[6h])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: Records left a source topic before they were read.
          description: About {{ $value | printf "%.0f" }} records of {{ $labels.topic }} were never scored.
          runbook_url: docs/runbook.md#scorersourcerecordslost

      # Far behind, or behind and not moving: a football feed may take weeks to send 10,000 records.
      # The journal's lag counts batches, and its alert has no `topic`.
      - alert: ScorerLagging
        expr: |
          max by (namespace, job, topic) (max_over_time(scorer_consumer_lag_records{job="settlement-scorer"}[10m])) > 10000
          or (
            max by (namespace, job, topic) (max_over_time(scorer_consumer_lag_records{job="settlement-scorer"}[10m])) > 0
            unless on (namespace, job) rate(scorer_events_total{job="settlement-scorer"}[15m]) > 0
          )
          or max by (namespace, job) (max_over_time(scorer_journal_lag_batches{job="settlement-scorer"}[10m])) > 100
        for: 25m
        labels: {severity: warning}
        annotations:
          summary: Scores are falling behind the events.
          description: '{{ $value | printf "%.0f" }} {{ with $labels.topic }}records of {{ . }}{{ else }}journal batches{{ end }} are waiting for one replica.'
          runbook_url: docs/runbook.md#scorerlagging

      # A restarted pod counts from zero again, so the look-back is longer than the threshold.
      - alert: ScorerLedgerBehind
        expr: max by (namespace, job) (max_over_time(scorer_ledger_behind_seconds{job="settlement-scorer"}[30m])) > 900
        labels: {severity: warning}
        annotations:
          summary: The Postgres ledger is out of date.
          description: The ledger fell {{ $value | humanizeDuration }} behind the scores.
          runbook_url: docs/runbook.md#scorerledgerbehind

      # A disk that is nearly full takes small writes and refuses large ones.
      - alert: ScorerDiskFull
        expr: |
          scorer_disk_writable{job="settlement-scorer"} == 0
          or increase(scorer_write_failures_total{job="settlement-scorer"}[10m]) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A worker cannot write to its data folder.
          description: '{{ $labels.instance }} is refusing events. Its disk is full, or failing.'
          runbook_url: docs/runbook.md#scorerdiskfull

      - alert: ScorerNotCaughtUp
        expr: min by (namespace, job) (min_over_time(scorer_caught_up{job="settlement-scorer"}[5m])) == 0
        for: 45m
        labels: {severity: warning}
        annotations:
          summary: A new deployment is still reading its history.
          description: No model of {{ $labels.job }} can page until it has caught up.
          runbook_url: docs/runbook.md#scorernotcaughtup

      - alert: ScorerBrokerUnreachable
        expr: min by (namespace, job) (min_over_time(scorer_broker_reachable{job="settlement-scorer"}[5m])) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A worker cannot reach Kafka.
          description: A replica of {{ $labels.job }} has had no answer from the broker for ten minutes.
          runbook_url: docs/runbook.md#scorerbrokerunreachable

      - alert: ScorerShardsUnserved
        expr: last_over_time(job:scorer_shards:unserved{job="settlement-scorer"}[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Some models are not being scored.
          description: No replica serves {{ $value }} of the shards.
          runbook_url: docs/runbook.md#scorershardsunserved

      - alert: ScorerWorkerStalled
        expr: time() - scorer_last_refresh_timestamp_seconds{job="settlement-scorer"} > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A worker answers but no longer scores.
          description: '{{ $labels.instance }} last refreshed its scores {{ $value | humanizeDuration }} ago.'
          runbook_url: docs/runbook.md#scorerworkerstalled

      - alert: ScorerWorkerDown
        expr: up{job="settlement-scorer"} == 0 or absent(up{job="settlement-scorer"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Prometheus cannot scrape a worker.
          description: '{{ with $labels.instance }}{{ . }} does not answer{{ else }}No worker was discovered{{ end }}.'
          runbook_url: docs/runbook.md#scorerworkerdown
