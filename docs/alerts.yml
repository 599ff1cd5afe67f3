# Example alert rules for Prometheus. docs/guides/monitoring.md shows how to scrape /metrics.
groups:
  - name: recado
    rules:
      - alert: RecadoShardDown
        expr: recado_shard_up == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.shard }} doesn't answer, and its tenants get 503."
      - alert: RecadoUpkeepStalled
        expr: time() - recado_upkeep_timestamp_seconds > 300
        labels: { severity: page }
        annotations:
          summary: "The keeper of {{ $labels.shard }} has not run for five minutes."
      - alert: RecadoShardFilling
        expr: recado_shard_size_bytes / recado_shard_limit_bytes > 0.7
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.shard }} is over 70% of its limit. Publishes stop at 95%."
      - alert: RecadoArchiveFailing
        expr: recado_archive_failing == 1
        for: 30m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.shard }} can't archive, and grows. /v1/admin/health has the cause."
      - alert: RecadoDeliveriesLate
        expr: recado_oldest_due_seconds{environment="live"} > 900
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "A delivery in {{ $labels.shard }} has been due for over 15 minutes. recado status says who is behind."
      - alert: RecadoManyAttemptsFail
        expr: >
          sum(rate(recado_attempts_total{environment="live", outcome!="success"}[15m]))
          / sum(rate(recado_attempts_total{environment="live"}[15m])) > 0.5
        for: 15m
        labels: { severity: page }
        annotations:
          summary: "Over half of all live attempts fail."
      - alert: RecadoLeftPaused
        expr: recado_paused{environment="live"} == 1
        for: 30m
        labels: { severity: page }
        annotations:
          summary: "The live environment has been paused for 30 minutes, and sends nothing."
