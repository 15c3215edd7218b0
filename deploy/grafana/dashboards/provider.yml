apiVersion: 1
providers:
  - name: Glyphfill
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
