# The service on the CPU, with Prometheus and Grafana. Run deploy/make-secrets.sh first.
name: glyphfill

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

services:
  glyphfill:
    <<: *confined
    build: ..
    image: glyphfill:0.1.0
    pull_policy: build
    read_only: true
    mem_limit: 1g
    # Exceeds the service's --drain-s.
    stop_grace_period: 70s
    environment:
      GLYPHFILL_TOKEN_FILE: /run/secrets/tokens
      GLYPHFILL_TLS_CERT: /run/secrets/tls.crt
      GLYPHFILL_TLS_KEY: /run/secrets/tls.key
    secrets: [tokens, tls.crt, tls.key]
    volumes:
      - ${STYLES:-../model_repository}:/styles:ro
    ports:
      - ${LISTEN:-127.0.0.1}:50051:50051

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports:
      - 127.0.0.1:9090:9090

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana-password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/glyphfill.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    secrets: [grafana-password]
    volumes:
      - ./grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
    ports:
      - 127.0.0.1:3000:3000

secrets:
  tokens: { file: secrets/tokens }
  tls.crt: { file: secrets/tls.crt }
  tls.key: { file: secrets/tls.key }
  grafana-password: { file: secrets/grafana-password }

volumes:
  prometheus:
