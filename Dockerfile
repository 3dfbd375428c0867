ARG BASE=python:3.12-slim

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
COPY requirements/runtime.txt ./
RUN python -m venv /opt/logitserve && /opt/logitserve/bin/pip install -r runtime.txt
COPY pyproject.toml README.md ./
COPY app app
RUN /opt/logitserve/bin/pip install --no-deps . && /opt/logitserve/bin/pip uninstall -y pip

FROM ${BASE}
COPY --from=build /opt/logitserve /opt/logitserve
WORKDIR /work
COPY --chown=10001:10001 model_artifacts model_artifacts
# /dev/shm stays writable when the file system is read-only.
ENV PATH=/opt/logitserve/bin:$PATH \
    LOGITSERVE_HOST=0.0.0.0 \
    LOGITSERVE_PORT=8000 \
    MPLCONFIGDIR=/dev/shm/matplotlib
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=10s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['LOGITSERVE_PORT']), timeout=4); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["logitserve"]
CMD ["serve"]
