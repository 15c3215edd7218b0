# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: high traffic, client errors and one replica down fire no alert
    interval: 1m
    input_series:
      - { series: 'up{job="glyphfill", instance="a"}', values: 1x40 }
      - { series: 'up{job="glyphfill", instance="b"}', values: 0x40 }
      - { series: 'glyphfill_backend_ready{instance="a"}', values: 1x40 }
      - { series: 'glyphfill_requests_total{code="OK"}', values: 0+1000x40 }
      - { series: 'glyphfill_errors_total{code="NOT_FOUND"}', values: 0+500x40 }
      - { series: 'glyphfill_errors_total{code="INTERNAL"}', values: 0+5x40 }
      - { series: 'glyphfill_errors_total{code="RESOURCE_EXHAUSTED"}', values: 0+40x40 }
      - { series: 'glyphfill_stage_seconds_bucket{stage="queue", le="5.0"}', values: 0+95x40 }
      - { series: 'glyphfill_stage_seconds_bucket{stage="queue", le="10.0"}', values: 0+100x40 }
      - { series: 'glyphfill_stage_seconds_bucket{stage="queue", le="+Inf"}', values: 0+100x40 }
      - { series: glyphfill_style_load_failures_total, values: 3x40 }
      - { series: 'glyphfill_drawn_glyphs_total{status="ok"}', values: 0+1000x40 }
      - { series: 'glyphfill_drawn_glyphs_total{status="damaged"}', values: 0+10x40 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 40m, exp_samples: [] }

  - name: every replica goes down
    interval: 1m
    input_series:
      - { series: 'up{job="glyphfill", instance="a"}', values: 1 1 0 0 0 0 }
    alert_rule_test:
      - { alertname: GlyphfillDown, eval_time: 3m, exp_alerts: [] }
      - alertname: GlyphfillDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: No replica responds to Prometheus. }

  - name: Triton restarts for one replica and stays unreachable for another
    interval: 1m
    input_series:
      - { series: 'glyphfill_backend_ready{instance="a"}', values: 1 1 1 1 0 1 }
      - { series: 'glyphfill_backend_ready{instance="b"}', values: 1 0 0 0 0 0 }
    alert_rule_test:
      - alertname: GlyphfillBackendDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: critical, instance: b }
            exp_annotations: { summary: b cannot reach Triton. }

  - name: calls fail, are rejected and are queued
    interval: 1m
    input_series:
      - { series: 'glyphfill_requests_total{code="OK"}', values: 0+1000x20 }
      - { series: 'glyphfill_errors_total{code="UNAVAILABLE"}', values: 0+20x20 }
      - { series: 'glyphfill_errors_total{code="RESOURCE_EXHAUSTED"}', values: 0+100x20 }
      - { series: 'glyphfill_stage_seconds_bucket{stage="queue", le="5.0"}', values: 0+80x20 }
      - { series: 'glyphfill_stage_seconds_bucket{stage="queue", le="10.0"}', values: 0+100x20 }
      - { series: 'glyphfill_stage_seconds_bucket{stage="queue", le="+Inf"}', values: 0+100x20 }
    alert_rule_test:
      - alertname: GlyphfillFailing
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: Over 1% of calls fail. The log has the cause of each. }
      - { alertname: GlyphfillOverloaded, eval_time: 7m, exp_alerts: [] }
      - alertname: GlyphfillOverloaded
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Over 5% of calls are rejected due to overload. Add replicas. }
      - alertname: GlyphfillQueueSlow
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: The 90th percentile of queue time exceeds 5 s. Add replicas. }

  - name: one style fails to load and another generates damaged glyphs
    interval: 1m
    input_series:
      - { series: glyphfill_style_load_failures_total, values: 0 0 1x30 }
      - { series: 'glyphfill_drawn_glyphs_total{status="ok"}', values: 0+900x30 }
      - { series: 'glyphfill_drawn_glyphs_total{status="damaged"}', values: 0+100x30 }
    alert_rule_test:
      - alertname: GlyphfillStyleDamaged
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: A style version failed to load. The log identifies it. }
      - { alertname: GlyphfillStyleDamaged, eval_time: 25m, exp_alerts: [] }
      - alertname: GlyphfillGlyphsDamaged
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Over 5% of new glyphs fail inspection. A style needs retraining. }
