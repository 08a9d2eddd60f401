# From the root of the checkout: docker build -f tools_server/deploy/Dockerfile -t footnoted .
FROM python:3.13-slim-bookworm AS build
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY agent/footnoted agent/footnoted
COPY tools_server/footnoted_tools tools_server/footnoted_tools
COPY evals/footnoted_evals evals/footnoted_evals
RUN python -m venv /opt/footnoted && /opt/footnoted/bin/pip install --no-cache-dir .

FROM python:3.13-slim-bookworm
# A new named volume takes the owner of the folder that it is mounted on.
RUN groupadd --gid 10001 footnoted \
    && useradd --uid 10001 --gid 10001 --no-log-init --no-create-home --home-dir /data footnoted \
    && install -d -o 10001 -g 10001 /data /notes
COPY --from=build /opt/footnoted /opt/footnoted
# HOME puts the downloaded models in the volume too.
ENV PATH=/opt/footnoted/bin:$PATH \
    HOME=/data \
    RESEARCH_HOME=/data/footnoted \
    RESEARCH_NOTES=/notes
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 3225
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 3225, timeout=4); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
# A published port cannot reach the container's loopback. On this address the server insists on RESEARCH_HTTP_TOKEN.
ENTRYPOINT ["research-mcp", "--http", "--host", "0.0.0.0"]
