# Run with: promtool test rules alerts.test.yml
rule_files:
  - alerts.yml

tests:
  - name: a restart is no alert, and a process that stays down is
    interval: 1m
    input_series:
      - series: up{job="punctual", instance="a"}
        values: 1 0 1 0x5
    alert_rule_test:
      - eval_time: 2m
        alertname: PunctualDown
        exp_alerts: []
      - eval_time: 6m
        alertname: PunctualDown
        exp_alerts:
          - exp_labels: {severity: warning, job: punctual, instance: a}
            exp_annotations:
              summary: a does not answer Prometheus.

  - name: the last consumer going away is an alert
    interval: 1m
    input_series:
      - series: punctual_reconciled_total{job="punctual", instance="a", duty="arm"}
        values: 0x3 stale
      - series: punctual_reconciled_total{job="punctual", instance="b", duty="arm"}
        values: 0x9 stale
    alert_rule_test:
      - eval_time: 9m
        alertname: PunctualNoConsumer
        exp_alerts: []
      - eval_time: 13m
        alertname: PunctualNoConsumer
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No consumer is running, so nothing is being sent.

  - name: the database is missed sooner than the broker
    interval: 1m
    input_series:
      - series: punctual_database_away{job="punctual", instance="a"}
        values: 0 0 1x10
      - series: punctual_broker_away{job="punctual", instance="a"}
        values: 0 0 1x10
    alert_rule_test:
      - eval_time: 1m
        alertname: PunctualDatabaseAway
        exp_alerts: []
      - eval_time: 3m
        alertname: PunctualDatabaseAway
        exp_alerts:
          - exp_labels: {severity: critical, job: punctual, instance: a}
            exp_annotations:
              summary: a cannot reach the database, so it accepts and sends nothing.
      - eval_time: 3m
        alertname: PunctualBrokerAway
        exp_alerts: []
      - eval_time: 8m
        alertname: PunctualBrokerAway
        exp_alerts:
          - exp_labels: {severity: warning, job: punctual, instance: a}
            exp_annotations:
              summary: a cannot publish to its broker. Sends go on from the table.

  - name: a source that stays away is named
    interval: 1m
    input_series:
      - series: punctual_source_away{job="punctual", instance="a", source="shop"}
        values: 0 1x5
    alert_rule_test:
      - eval_time: 2m
        alertname: PunctualSourceAway
        exp_alerts: []
      - eval_time: 4m
        alertname: PunctualSourceAway
        exp_alerts:
          - exp_labels: {severity: critical, job: punctual, instance: a, source: shop}
            exp_annotations:
              summary: a cannot relay the outbox of shop.

  - name: a backlog is one alert for the whole pool
    interval: 1m
    input_series:
      - series: punctual_oldest_overdue_seconds{job="punctual", instance="a"}
        values: 0 90 0 0+60x10
      - series: punctual_oldest_overdue_seconds{job="punctual", instance="b"}
        values: 0 90 0 0+60x10
    alert_rule_test:
      - eval_time: 2m
        alertname: PunctualOverdue
        exp_alerts: []
      - eval_time: 8m
        alertname: PunctualOverdue
        exp_alerts:
          - exp_labels: {severity: critical, job: punctual}
            exp_annotations:
              summary: A notification has been due for 5m 0s and is still waiting.

  - name: one late send in 200 is no alert, and one in 10 is
    interval: 1m
    input_series:
      - series: punctual_lateness_seconds_bucket{job="punctual", instance="a", le="1.0"}
        values: 0+199x20 4160+180x20
      - series: punctual_lateness_seconds_count{job="punctual", instance="a"}
        values: 0+200x41
    alert_rule_test:
      - eval_time: 20m
        alertname: PunctualLate
        exp_alerts: []
      - eval_time: 40m
        alertname: PunctualLate
        exp_alerts:
          - exp_labels: {severity: warning, job: punctual}
            exp_annotations:
              summary: 10% of sends start more than a second late.

  - name: a channel's very first failure is an alert, which ends, and returns with the next
    interval: 1m
    input_series:
      - series: punctual_outcomes_total{job="punctual", instance="a", channel="mail", outcome="failed"}
        values: _x20 1x29 2x5
    alert_rule_test:
      - eval_time: 19m
        alertname: PunctualFailures
        exp_alerts: []
      - eval_time: 21m
        alertname: PunctualFailures
        exp_alerts:
          - exp_labels: {severity: warning, job: punctual, channel: mail}
            exp_annotations:
              summary: Notifications on mail have failed for good, and wait to be retried.
      - eval_time: 45m
        alertname: PunctualFailures
        exp_alerts: []
      - eval_time: 52m
        alertname: PunctualFailures
        exp_alerts:
          - exp_labels: {severity: warning, job: punctual, channel: mail}
            exp_annotations:
              summary: Notifications on mail have failed for good, and wait to be retried.

  - name: only the channel that mostly retries is named
    interval: 1m
    input_series:
      - series: punctual_outcomes_total{job="punctual", instance="a", channel="mail", outcome="sent"}
        values: 0+90x20
      - series: punctual_outcomes_total{job="punctual", instance="a", channel="mail", outcome="retried"}
        values: 0+10x20
      - series: punctual_outcomes_total{job="punctual", instance="a", channel="webhook", outcome="sent"}
        values: 0+50x20
      - series: punctual_outcomes_total{job="punctual", instance="a", channel="webhook", outcome="retried"}
        values: 0+50x20
    alert_rule_test:
      - eval_time: 20m
        alertname: PunctualRetrying
        exp_alerts:
          - exp_labels: {severity: warning, job: punctual, channel: webhook}
            exp_annotations:
              summary: 50% of attempts on webhook have to be repeated.

  - name: a rescue is an alert, and routine upkeep is not
    interval: 1m
    input_series:
      - series: punctual_reconciled_total{job="punctual", instance="a", duty="prune"}
        values: 0+500x20
      - series: punctual_reconciled_total{job="punctual", instance="a", duty="rescue"}
        values: 0x10 12x9
    alert_rule_test:
      - eval_time: 9m
        alertname: PunctualLeasesRunOut
        exp_alerts: []
      - eval_time: 12m
        alertname: PunctualLeasesRunOut
        exp_alerts:
          - exp_labels: {severity: warning, job: punctual}
            exp_annotations:
              summary: A consumer died or froze during sends. They were taken over, and some may arrive twice.
