# Scrape the API's /metrics as the job `fundpick`. Replicas report the same database, hence `max`.
groups:
  - name: fundpick
    rules:
      - alert: FundpickDown
        expr: up{job="fundpick"} == 0 or absent(up{job="fundpick"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: An API replica cannot be scraped.
          runbook: docs/operations.md#fundpickdown

      - alert: FundpickDatabaseDown
        expr: fundpick_database_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Postgres does not answer this replica.
          runbook: docs/operations.md#fundpickdatabasedown

      - alert: FundpickNoPicks
        expr: max(fundpick_ready) == 0
        for: 2h
        labels: {severity: critical}
        annotations:
          summary: There are still no picks.
          runbook: docs/operations.md#fundpicknopicks

      - alert: FundpickPicksStale
        expr: max(fundpick_stale) == 1 and max(fundpick_ready) == 1
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: A live model's newest answers are more than five business days old.
          runbook: docs/operations.md#fundpickpicksstale

      - alert: FundpickGroupStale
        # When the whole service is stale, FundpickPicksStale says so. A group that is too thin to start is no fault.
        expr: max by (group) (fundpick_group_stale) == 1 unless on () max(fundpick_stale) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.group }} picks are more than five business days old."
          runbook: docs/operations.md#fundpickgroupstale

      - alert: FundpickAnswersLag
        expr: >
          max by (group, recipe, horizon) (fundpick_model_as_of_timestamp_seconds)
          < on (group) group_left () max by (group) (fundpick_latest_complete_day_timestamp_seconds)
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.group }} {{ $labels.recipe }} {{ $labels.horizon }} has not scored the latest complete day."
          runbook: docs/operations.md#fundpickanswerslag

      - alert: FundpickServerErrors
        # Until the first picks exist, 503 is the right answer.
        expr: >
          sum(rate(fundpick_request_seconds_count{status=~"5.."}[5m])) / sum(rate(fundpick_request_seconds_count[5m]))
          > 0.05 unless max(fundpick_ready) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of requests fail.
          runbook: docs/operations.md#fundpickservererrors

      - alert: FundpickSlowPicks
        expr: histogram_quantile(0.95, sum by (le) (rate(fundpick_request_seconds_bucket{route="/picks"}[5m]))) > 0.3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The 95th percentile of /picks is over 300 ms.
          runbook: docs/operations.md#fundpickslowpicks

      - alert: FundpickNoWorker
        # Updates may come from cron, so having no worker matters only when work is waiting or overdue.
        expr: max(fundpick_worker_needed) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Work is waiting or overdue, and no worker is running.
          runbook: docs/operations.md#fundpicknoworker

      - alert: FundpickUpdatesFailing
        expr: >
          time() - max(fundpick_job_last_success_timestamp_seconds{kind="update"}) > 12 * 3600
          unless time() - max(fundpick_job_last_success_timestamp_seconds{kind="update"})
          < 2 * max(fundpick_update_interval_seconds)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No update has succeeded for twelve hours, nor for two update intervals.
          runbook: docs/operations.md#fundpickupdatesfailing

      - alert: FundpickJobsCrashing
        expr: max(sum without (kind) (increase(fundpick_jobs_total{state="crashed"}[1h]))) > 2
        labels: {severity: warning}
        annotations:
          summary: Jobs keep dying before they end.
          runbook: docs/operations.md#fundpickjobscrashing

      - alert: FundpickUpdatesPaused
        expr: max(fundpick_updates_paused) == 1
        labels: {severity: critical}
        annotations:
          summary: An update crashed three times in a row, so scheduled updates are paused.
          runbook: docs/operations.md#fundpickupdatespaused

      - alert: FundpickSourceFailing
        expr: max by (source) (fundpick_source_failing) == 1
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} cannot be fetched, or its file is refused."
          runbook: docs/operations.md#fundpicksourcefailing

      - alert: FundpickSourceStale
        expr: max by (source) (fundpick_source_stale) == 1
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} has given nothing new for over five business days."
          runbook: docs/operations.md#fundpicksourcestale

      - alert: FundpickUniverseShrank
        expr: max by (group) (fundpick_eligible_funds) < 0.8 * max by (group) (max_over_time(fundpick_eligible_funds[7d]))
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "A fifth of the eligible {{ $labels.group }} funds have gone within a week."
          runbook: docs/operations.md#fundpickuniverseshrank

      - alert: FundpickRowsSetAside
        # The rows are those of the first ranked group.
        expr: >
          max by (reason) (fundpick_rows_set_aside) - max by (reason) (fundpick_rows_set_aside offset 1d)
          > on () group_left () (
            max(fundpick_eligible_funds{group="equity"})
            or max(fundpick_eligible_funds{group="cash"})
            or max(fundpick_eligible_funds)
          ) / 4
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Cleaning has set aside unusually many rows in a day: {{ $labels.reason }}."
          runbook: docs/operations.md#fundpickrowssetaside

      - alert: FundpickModelOld
        # A quarter has up to 92 days, and its last filings take about a week.
        expr: max by (version) (fundpick_model_age_days) > 110
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.version }} is live, but is not of the last quarter."
          runbook: docs/operations.md#fundpickmodelold

      - alert: FundpickModelRejected
        expr: max by (version) (fundpick_model_successor_rejected) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The successor of {{ $labels.version }} failed its gates."
          runbook: docs/operations.md#fundpickmodelrejected

      - alert: FundpickModelFileUnusable
        expr: max by (version) (fundpick_model_file_unusable) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The file of {{ $labels.version }} is missing, altered or unreadable."
          runbook: docs/operations.md#fundpickmodelfileunusable

      - alert: FundpickInputDrift
        # The usual limit of 0.25 does not fit: one day of a market always differs from its pooled years.
        expr: max by (group, recipe, horizon) (fundpick_input_drift) > 1
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "The inputs of {{ $labels.group }} {{ $labels.recipe }} {{ $labels.horizon }} are far from those it was trained on."
          runbook: docs/operations.md#fundpickinputdrift

      - alert: FundpickEvidenceHarmful
        expr: max by (group, recipe, horizon) (fundpick_evidence_harmful) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.group }} {{ $labels.recipe }} {{ $labels.horizon }} has done worse than chance."
          runbook: docs/operations.md#fundpickevidenceharmful
