# For `promtool test rules`. Each case lists every alert that is firing at its end.
rule_files: [../../deploy/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy service, restarted once, raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="fundpick"}', values: 1x10 0 1x1800}
      - {series: 'fundpick_database_up', values: 1x10 0 1x1800}
      - {series: 'fundpick_ready', values: 0x30 1x1800}
      - {series: 'fundpick_stale', values: 1x30 0x1800}
      - {series: 'fundpick_worker_needed', values: 0x10 1 0x1800}
      - {series: 'fundpick_updates_paused', values: 0x1800}
      - {series: 'fundpick_latest_complete_day_timestamp_seconds{group="equity"}', values: 0x1790 86400x10}
      - {series: 'fundpick_model_as_of_timestamp_seconds{group="equity", recipe="peer", horizon="3m", version="v"}', values: 0x1800}
      - {series: 'fundpick_job_last_success_timestamp_seconds{kind="update"}', values: 0+60x1800}
      - {series: 'fundpick_jobs_total{kind="update", state="crashed"}', values: 5x1790 6x10}
      - {series: 'fundpick_source_failing{source="cdi"}', values: 0x1700 1x100}
      - {series: 'fundpick_source_stale{source="cdi"}', values: 0x1800}
      - {series: 'fundpick_eligible_funds{group="equity"}', values: 600x900 560x900}
      - {series: 'fundpick_rows_set_aside{reason="spike"}', values: 900x900 930x900}
      - {series: 'fundpick_model_age_days{group="equity", recipe="peer", horizon="3m", version="v"}', values: 100x1800}
      - {series: 'fundpick_model_successor_rejected{group="equity", recipe="peer", horizon="3m", version="v"}', values: 0x1800}
      - {series: 'fundpick_model_file_unusable{group="equity", recipe="peer", horizon="3m", version="v"}', values: 0x1800}
      - {series: 'fundpick_input_drift{group="equity", recipe="peer", horizon="3m", version="v"}', values: 0.8x1800}
      - {series: 'fundpick_evidence_harmful{group="equity", recipe="peer", horizon="3m", version="v"}', values: 0x1800}
      - {series: 'fundpick_request_seconds_count{status="200"}', values: 0+100x1800}
      - {series: 'fundpick_request_seconds_count{status="500"}', values: 0+1x1800}
      - {series: 'fundpick_request_seconds_bucket{route="/picks", le="0.1"}', values: 0+99x1800}
      - {series: 'fundpick_request_seconds_bucket{route="/picks", le="1"}', values: 0+100x1800}
      - {series: 'fundpick_request_seconds_bucket{route="/picks", le="+Inf"}', values: 0+100x1800}
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30h
        exp_samples: []

  - name: one replica of two is down
    interval: 1m
    input_series:
      - {series: 'up{job="fundpick", instance="a"}', values: 1x10}
      - {series: 'up{job="fundpick", instance="b"}', values: 0x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="FundpickDown"}', value: 1}

  - name: Postgres and the worker are gone
    interval: 1m
    input_series:
      - &scraped {series: 'up{job="fundpick"}', values: 1x1800}
      - {series: 'fundpick_database_up', values: 0x15}
      - {series: 'fundpick_worker_needed', values: 1x15}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="FundpickDatabaseDown"}', value: 1}
          - {labels: '{alertname="FundpickNoWorker"}', value: 1}

  - name: a first start that never ends is not also stale or failing
    interval: 1m
    input_series:
      - *scraped
      - {series: 'fundpick_ready', values: 0x180}
      - {series: 'fundpick_stale', values: 1x180}
      - {series: 'fundpick_request_seconds_count{status="503"}', values: 0+10x180}
    promql_expr_test:
      - expr: *firing
        eval_time: 3h
        exp_samples:
          - {labels: '{alertname="FundpickNoPicks"}', value: 1}

  - name: the sources are out for long
    interval: 1m
    input_series:
      - *scraped
      - {series: 'fundpick_ready', values: 1x780}
      - {series: 'fundpick_stale', values: 1x780}
      - {series: 'fundpick_source_failing{source="cdi"}', values: 1x780}
      - {series: 'fundpick_source_stale{source="cdi"}', values: 1x780}
      - {series: 'fundpick_job_last_success_timestamp_seconds{kind="update"}', values: 0x780}
    promql_expr_test:
      - expr: *firing
        eval_time: 13h
        exp_samples:
          - {labels: '{alertname="FundpickPicksStale"}', value: 1}
          - {labels: '{alertname="FundpickSourceFailing"}', value: 1}
          - {labels: '{alertname="FundpickSourceStale"}', value: 1}
          - {labels: '{alertname="FundpickUpdatesFailing"}', value: 1}

  - name: requests fail and are slow
    interval: 1m
    input_series:
      - *scraped
      - {series: 'fundpick_request_seconds_count{status="200"}', values: 0+90x30}
      - {series: 'fundpick_request_seconds_count{status="500"}', values: 0+10x30}
      - {series: 'fundpick_request_seconds_bucket{route="/picks", le="0.3"}', values: 0+80x30}
      - {series: 'fundpick_request_seconds_bucket{route="/picks", le="1"}', values: 0+100x30}
      - {series: 'fundpick_request_seconds_bucket{route="/picks", le="+Inf"}', values: 0+100x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="FundpickServerErrors"}', value: 1}
          - {labels: '{alertname="FundpickSlowPicks"}', value: 1}

  - name: the worker is killed again and again
    interval: 1m
    input_series:
      - *scraped
      - {series: 'fundpick_jobs_total{kind="update", state="crashed"}', values: 0x10 1x5 2x5 3x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="FundpickJobsCrashing"}', value: 1}

  - name: updates are paused, and the answers fall behind the data
    interval: 1m
    input_series:
      - *scraped
      - {series: 'fundpick_updates_paused', values: 1x180}
      - {series: 'fundpick_latest_complete_day_timestamp_seconds{group="equity"}', values: 86400x180}
      - {series: 'fundpick_model_as_of_timestamp_seconds{group="equity", recipe="peer", horizon="3m", version="v"}', values: 0x180}
    promql_expr_test:
      - expr: *firing
        eval_time: 3h
        exp_samples:
          - {labels: '{alertname="FundpickUpdatesPaused"}', value: 1}
          - {labels: '{alertname="FundpickAnswersLag"}', value: 1}

  - name: one group falls behind, and another is too thin to start
    interval: 1m
    input_series:
      - *scraped
      - {series: 'fundpick_stale', values: 0x180}
      - {series: 'fundpick_group_stale{group="cash"}', values: 1x180}
      - {series: 'fundpick_group_ready{group="multimarket"}', values: 0x180}
      - {series: 'fundpick_latest_complete_day_timestamp_seconds{group="equity"}', values: 86400x180}
      - {series: 'fundpick_latest_complete_day_timestamp_seconds{group="cash"}', values: 0x180}
      - {series: 'fundpick_model_as_of_timestamp_seconds{group="cash", recipe="peer", horizon="3m"}', values: 0x180}
    promql_expr_test:
      - expr: *firing
        eval_time: 3h
        exp_samples:
          - {labels: '{alertname="FundpickGroupStale"}', value: 1}

  - name: a daily update is not failing after twenty hours
    interval: 1m
    input_series:
      - *scraped
      - {series: 'fundpick_update_interval_seconds', values: 86400x1200}
      - {series: 'fundpick_job_last_success_timestamp_seconds{kind="update"}', values: 0x1200}
    promql_expr_test:
      - expr: *firing
        eval_time: 20h
        exp_samples: []

  - name: a bad file thins the universe
    interval: 1m
    input_series:
      - *scraped
      - {series: 'fundpick_eligible_funds{group="equity"}', values: 600x1500 400x120}
      - {series: 'fundpick_rows_set_aside{reason="spike"}', values: 900x1500 1100x120}
    promql_expr_test:
      - expr: *firing
        eval_time: 27h
        exp_samples:
          - {labels: '{alertname="FundpickUniverseShrank"}', value: 1}
          - {labels: '{alertname="FundpickRowsSetAside"}', value: 1}

  - name: rows are set aside in a service that does not rank equity
    interval: 1m
    input_series:
      - *scraped
      - {series: 'fundpick_eligible_funds{group="cash"}', values: 400x1620}
      - {series: 'fundpick_eligible_funds{group="multimarket"}', values: 2000x1620}
      - {series: 'fundpick_rows_set_aside{reason="spike"}', values: 900x1500 1100x120}
    promql_expr_test:
      - expr: *firing
        eval_time: 27h
        exp_samples:
          - {labels: '{alertname="FundpickRowsSetAside"}', value: 1}

  - name: the live version is in every kind of trouble
    interval: 1m
    input_series:
      - *scraped
      - {series: 'fundpick_model_age_days{group="equity", recipe="peer", horizon="3m", version="v"}', values: 111x1500}
      - {series: 'fundpick_model_successor_rejected{group="equity", recipe="peer", horizon="3m", version="v"}', values: 1x1500}
      - {series: 'fundpick_model_file_unusable{group="equity", recipe="peer", horizon="3m", version="v"}', values: 1x1500}
      - {series: 'fundpick_input_drift{group="equity", recipe="peer", horizon="3m", version="v"}', values: 1.2x1500}
      - {series: 'fundpick_evidence_harmful{group="equity", recipe="peer", horizon="3m", version="v"}', values: 1x1500}
    promql_expr_test:
      - expr: *firing
        eval_time: 25h
        exp_samples:
          - {labels: '{alertname="FundpickModelOld"}', value: 1}
          - {labels: '{alertname="FundpickModelRejected"}', value: 1}
          - {labels: '{alertname="FundpickModelFileUnusable"}', value: 1}
          - {labels: '{alertname="FundpickInputDrift"}', value: 1}
          - {labels: '{alertname="FundpickEvidenceHarmful"}', value: 1}
