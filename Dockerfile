# The service, without PyTorch. docs/operations.md says how to run it.
FROM python:3.14-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv --without-pip /opt/glyphfill \
    && pip --python /opt/glyphfill/bin/python install --no-cache-dir --only-binary=:all: --constraint constraints.txt .

FROM python:3.14-slim
COPY --from=build /opt/glyphfill /opt/glyphfill
COPY model_repository /styles
# On this address the service refuses to start without a token file or a client authority.
ENV PATH=/opt/glyphfill/bin:$PATH \
    ORT_DISABLE_TELEMETRY=1 \
    GLYPHFILL_REPOSITORY=/styles \
    GLYPHFILL_HOST=0.0.0.0 \
    GLYPHFILL_METRICS_HOST=0.0.0.0 \
    GLYPHFILL_HEALTH_PORT=50052
USER 10001:10001
EXPOSE 50051 50052 9464
COPY deploy/healthcheck.py /opt/healthcheck.py
HEALTHCHECK --interval=15s --timeout=5s --start-period=10s CMD ["python", "/opt/healthcheck.py"]
ENTRYPOINT ["glyphfill"]
CMD ["serve"]
