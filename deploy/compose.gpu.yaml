# The same as compose.yaml, with the styles run by NVIDIA's Triton on a GPU.
name: glyphfill

services:
  glyphfill:
    extends: { file: compose.yaml, service: glyphfill }
    environment:
      GLYPHFILL_TRITON: triton:8001
      GLYPHFILL_BATCH_SIZE: "64"
      GLYPHFILL_GPU_PROVIDER: ${GPU_PROVIDER:-cuda}
    networks: [default, inference]
    depends_on: [triton]

  # Triton checks no credentials, so it publishes no port and shares a network only with the service.
  triton:
    image: nvcr.io/nvidia/tritonserver:26.12-py3
    command:
      - tritonserver
      - --model-repository=/styles
      # The service uploads each version when it is first requested.
      - --model-control-mode=explicit
      - --allow-http=false
      - --allow-metrics=false
    environment:
      ORT_DISABLE_TELEMETRY: "1"
    user: "1000:1000"
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: local
    volumes:
      - ${STYLES:-../model_repository}:/styles:ro
      # Uploaded graphs and TensorRT's engine cache. A volume takes the mode of /tmp, so any user can write to it.
      - engines:/tmp
    networks: [inference]
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

  prometheus:
    extends: { file: compose.yaml, service: prometheus }

  grafana:
    extends: { file: compose.yaml, service: grafana }

networks:
  inference:
    internal: true

secrets:
  tokens: { file: secrets/tokens }
  tls.crt: { file: secrets/tls.crt }
  tls.key: { file: secrets/tls.key }
  grafana-password: { file: secrets/grafana-password }

volumes:
  prometheus:
  engines:
