# promtool test rules ops/prometheus/alerts_test.yml
rule_files: [alerts.yml]

tests:
  - name: one missed scrape is not an outage
    interval: 1m
    input_series:
      - series: up{job="memline"}
        values: 1 0 1 0x9
    alert_rule_test:
      - {alertname: MemlineDown, eval_time: 2m, exp_alerts: []}
      - alertname: MemlineDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: memline}
            exp_annotations:
              summary: The server or its store does not answer, or the metrics key is wrong.

  - name: only the stalled stage is named
    interval: 1m
    input_series:
      - series: memline_stage_stalled{stage="embed"}
        values: 0x4 1x9
      - series: memline_stage_stalled{stage="write"}
        values: 0x14
    alert_rule_test:
      - {alertname: MemlineQueueStalled, eval_time: 4m, exp_alerts: []}
      - alertname: MemlineQueueStalled
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, stage: embed}
            exp_annotations:
              summary: Work is due at embed and none is moving. Run `memline doctor`.

  - name: a short pause passes
    interval: 1m
    input_series:
      - series: memline_stage_paused{stage="extract"}
        values: 1x5 0 1x20
    alert_rule_test:
      - {alertname: MemlinePaused, eval_time: 12m, exp_alerts: []}
      - alertname: MemlinePaused
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, stage: extract}
            exp_annotations:
              summary: Work at extract is paused. `memline status` says why.

  - name: a worker may restart
    interval: 1m
    input_series:
      - series: memline_workers{queue="embed"}
        values: 1 0 0 2 0x10
    alert_rule_test:
      - {alertname: MemlineNoWorker, eval_time: 3m, exp_alerts: []}
      - alertname: MemlineNoWorker
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, queue: embed}
            exp_annotations:
              summary: No worker takes the embed queue.

  - name: beat may restart
    interval: 1m
    input_series:
      - series: memline_beats
        values: 1 0 0 1 0x10
    alert_rule_test:
      - {alertname: MemlineNoBeat, eval_time: 3m, exp_alerts: []}
      - alertname: MemlineNoBeat
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Beat is not running, so no event is retried and no job runs.

  - name: a backfill may take hours
    interval: 1m
    input_series:
      - series: memline_oldest_event_age_seconds{priority="live"}
        values: 0+60x40
      - series: memline_oldest_event_age_seconds{priority="backfill"}
        values: 9000+60x40
    alert_rule_test:
      - {alertname: MemlineEventsLate, eval_time: 30m, exp_alerts: []}
      - alertname: MemlineEventsLate
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, priority: live}
            exp_annotations:
              summary: A live conversation has waited for over half an hour.

  - name: old failures and retries are no news
    interval: 1m
    input_series:
      - series: memline_stage_outcomes_total{stage="extract",outcome="failed"}
        values: 7x10 8x10
      - series: memline_stage_outcomes_total{stage="extract",outcome="retry"}
        values: 0+5x20
    alert_rule_test:
      - {alertname: MemlineEventsFailed, eval_time: 10m, exp_alerts: []}
      - alertname: MemlineEventsFailed
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Events have failed. `memline status` says why, and `memline retry` queues them again.

  - name: a refused event counts
    interval: 1m
    input_series:
      - series: memline_events{state="failed"}
        values: 7x10 8x10
    alert_rule_test:
      - {alertname: MemlineEventsFailed, eval_time: 10m, exp_alerts: []}
      - alertname: MemlineEventsFailed
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Events have failed. `memline status` says why, and `memline retry` queues them again.

  - name: a job may fail twice
    interval: 1m
    input_series:
      - series: memline_job_failures{name="prune"}
        values: 0 1 2 3
    alert_rule_test:
      - {alertname: MemlineJobFailing, eval_time: 2m, exp_alerts: []}
      - alertname: MemlineJobFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, name: prune}
            exp_annotations:
              summary: The prune job keeps failing. `memline doctor` says why.

  - name: each job goes by its own interval
    interval: 1m
    input_series:
      - series: memline_job_last_success_timestamp_seconds{name="expire"}
        values: 0x160
      - series: memline_job_interval_seconds{name="expire"}
        values: 3600x160
      - series: memline_job_last_success_timestamp_seconds{name="prune"}
        values: 0x160
      - series: memline_job_interval_seconds{name="prune"}
        values: 86400x160
    alert_rule_test:
      - {alertname: MemlineJobOverdue, eval_time: 120m, exp_alerts: []}
      - alertname: MemlineJobOverdue
        eval_time: 155m
        exp_alerts:
          - exp_labels: {severity: warning, name: expire}
            exp_annotations:
              summary: The expire job has missed two runs.

  - name: a share of 0.91 passes and 0.93 does not
    interval: 1m
    input_series:
      - series: memline_token_share_sum
        values: 0+91x39 3640+93x40
      - series: memline_token_share_count
        values: 0+100x80
    alert_rule_test:
      - {alertname: MemlineTokenShareHigh, eval_time: 40m, exp_alerts: []}
      - alertname: MemlineTokenShareHigh
        eval_time: 80m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Contexts fill over 92% of their budgets on average, so memories are likely left out.

  - name: 0.85 passes, and so does one bad probe
    interval: 1m
    input_series:
      - series: memline_recall_accuracy
        values: 0.85x29 0.5x14 1x14 0.8x30
    alert_rule_test:
      - {alertname: MemlineRecallAccuracyLow, eval_time: 44m, exp_alerts: []}
      - alertname: MemlineRecallAccuracyLow
        eval_time: 85m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Recall finds under 85% of the memories that the probe asks for.

  - name: five slow replies in a thousand pass and twenty do not
    interval: 1m
    input_series:
      - series: memline_reply_seconds_bucket{le="1.5"}
        values: 0+995x29 29850+980x40
      - series: memline_reply_seconds_bucket{le="2.5"}
        values: 0+1000x70
      - series: memline_reply_seconds_bucket{le="+Inf"}
        values: 0+1000x70
    alert_rule_test:
      - {alertname: MemlineRepliesSlow, eval_time: 30m, exp_alerts: []}
      - alertname: MemlineRepliesSlow
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over 1% of replies take more than 1.5 s to begin.

  - name: five slow recalls in a thousand pass and twenty do not
    interval: 1m
    input_series:
      - series: memline_recall_seconds_bucket{le="1.5"}
        values: 0+995x29 29850+980x40
      - series: memline_recall_seconds_bucket{le="2.5"}
        values: 0+1000x70
      - series: memline_recall_seconds_bucket{le="+Inf"}
        values: 0+1000x70
    alert_rule_test:
      - {alertname: MemlineRecallSlow, eval_time: 30m, exp_alerts: []}
      - alertname: MemlineRecallSlow
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over 1% of recalls take more than 1.5 s.
