# Alert rules for punctual. docs/monitoring.md says what to do about each.
# After a change, run: promtool test rules alerts.test.yml
groups:
  - name: punctual
    rules:
      - alert: PunctualDown
        expr: up{job="punctual"} == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} does not answer Prometheus."

      # Only a consumer has a reconciler. With none, the overdue gauge is not kept up, so this alert stands in for it.
      - alert: PunctualNoConsumer
        expr: absent(punctual_reconciled_total)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No consumer is running, so nothing is being sent.

      - alert: PunctualDatabaseAway
        expr: punctual_database_away == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database, so it accepts and sends nothing."

      - alert: PunctualBrokerAway
        expr: punctual_broker_away == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot publish to its broker. Sends go on from the table."

      - alert: PunctualSourceAway
        expr: punctual_source_away == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot relay the outbox of {{ $labels.source }}."

      # Every consumer reports the same figure for the whole pool.
      - alert: PunctualOverdue
        expr: max by (job) (punctual_oldest_overdue_seconds) > 60
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "A notification has been due for {{ $value | humanizeDuration }} and is still waiting."

      # It compares two counts at a bucket's edge, so no percentile has to be estimated.
      - alert: PunctualLate
        expr: >-
          1 - sum by (job) (rate(punctual_lateness_seconds_bucket{le=~"1|1\\.0"}[5m]))
            / sum by (job) (rate(punctual_lateness_seconds_count[5m])) > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of sends start more than a second late."

      # A channel's series is born with its first failures, which increase() alone would not see.
      - alert: PunctualFailures
        expr: >-
          sum by (job, channel) (
            (punctual_outcomes_total{outcome="failed"} > 0 unless punctual_outcomes_total{outcome="failed"} offset 15m)
            or increase(punctual_outcomes_total{outcome="failed"}[15m])
          ) > 0
        labels:
          severity: warning
        annotations:
          summary: "Notifications on {{ $labels.channel }} have failed for good, and wait to be retried."

      - alert: PunctualRetrying
        expr: >-
          sum by (job, channel) (rate(punctual_outcomes_total{outcome="retried"}[5m]))
            / sum by (job, channel) (rate(punctual_outcomes_total[5m])) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of attempts on {{ $labels.channel }} have to be repeated."

      - alert: PunctualLeasesRunOut
        expr: sum by (job) (increase(punctual_reconciled_total{duty="rescue"}[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: A consumer died or froze during sends. They were taken over, and some may arrive twice.
