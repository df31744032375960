groups:
  - name: memline
    rules:
      - alert: MemlineDown
        expr: up{job="memline"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The server or its store does not answer, or the metrics key is wrong.

      - alert: MemlineQueueStalled
        expr: memline_stage_stalled == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Work is due at {{ $labels.stage }} and none is moving. Run `memline doctor`.

      - alert: MemlinePaused
        expr: memline_stage_paused == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Work at {{ $labels.stage }} is paused. `memline status` says why.

      - alert: MemlineNoWorker
        expr: memline_workers == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker takes the {{ $labels.queue }} queue.

      - alert: MemlineNoBeat
        expr: memline_beats == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Beat is not running, so no event is retried and no job runs.

      - alert: MemlineEventsLate
        expr: memline_oldest_event_age_seconds{priority="live"} > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A live conversation has waited for over half an hour.

      # The gauge also sees events that were refused on `memline.ingest`, which reach no stage.
      - alert: MemlineEventsFailed
        expr: >-
          sum(increase(memline_stage_outcomes_total{outcome="failed"}[30m])) > 0
          or sum(delta(memline_events{state="failed"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Events have failed. `memline status` says why, and `memline retry` queues them again.

      - alert: MemlineJobFailing
        expr: memline_job_failures >= 3
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.name }} job keeps failing. `memline doctor` says why.

      - alert: MemlineJobOverdue
        expr: time() - memline_job_last_success_timestamp_seconds > 2 * memline_job_interval_seconds
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.name }} job has missed two runs.

      - alert: MemlineTokenShareHigh
        expr: rate(memline_token_share_sum[15m]) / rate(memline_token_share_count[15m]) > 0.92
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Contexts fill over 92% of their budgets on average, so memories are likely left out.

      # Longer than the probe's interval, so that one unlucky sample is not enough.
      - alert: MemlineRecallAccuracyLow
        expr: memline_recall_accuracy < 0.85
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Recall finds under 85% of the memories that the probe asks for.

      - alert: MemlineRepliesSlow
        expr: histogram_quantile(0.99, rate(memline_reply_seconds_bucket[10m])) > 1.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of replies take more than 1.5 s to begin.

      - alert: MemlineRecallSlow
        expr: histogram_quantile(0.99, rate(memline_recall_seconds_bucket[10m])) > 1.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of recalls take more than 1.5 s.
