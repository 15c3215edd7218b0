# These expect the scrape job to be named glyphfill. alerts.test.yml tests them.
groups:
  - name: glyphfill
    rules:
      - alert: GlyphfillDown
        expr: absent(up{job="glyphfill"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No replica responds to Prometheus.

      - alert: GlyphfillBackendDown
        expr: glyphfill_backend_ready == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach Triton."

      # Client errors, such as an unknown style, do not count.
      - alert: GlyphfillFailing
        expr: |
          sum(rate(glyphfill_errors_total{code=~"INTERNAL|UNAVAILABLE"}[5m]))
            / sum(rate(glyphfill_requests_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Over 1% of calls fail. The log has the cause of each.

      - alert: GlyphfillOverloaded
        expr: |
          sum(rate(glyphfill_errors_total{code="RESOURCE_EXHAUSTED"}[5m]))
            / sum(rate(glyphfill_requests_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of calls are rejected due to overload. Add replicas.

      - alert: GlyphfillQueueSlow
        expr: histogram_quantile(0.9, sum by (le) (rate(glyphfill_stage_seconds_bucket{stage="queue"}[5m]))) > 5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The 90th percentile of queue time exceeds 5 s. Add replicas.

      - alert: GlyphfillStyleDamaged
        expr: sum(increase(glyphfill_style_load_failures_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A style version failed to load. The log identifies it.

      - alert: GlyphfillGlyphsDamaged
        expr: |
          sum(rate(glyphfill_drawn_glyphs_total{status="damaged"}[15m]))
            / sum(rate(glyphfill_drawn_glyphs_total[15m])) > 0.05
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of new glyphs fail inspection. A style needs retraining.
