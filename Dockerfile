ARG BASE=python:3.12-slim

FROM ${BASE} AS build-serve
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
COPY requirements/serve.txt ./
RUN python -m venv --without-pip /opt/logitserve \
    && pip --python /opt/logitserve/bin/python install --no-deps -r serve.txt
COPY pyproject.toml README.md ./
COPY app app
RUN pip --python /opt/logitserve/bin/python install --no-deps .

FROM build-serve AS build-train
COPY requirements/runtime.txt ./
RUN pip --python /opt/logitserve/bin/python install --no-deps -r runtime.txt

FROM ${BASE} AS common
WORKDIR /work
COPY --chown=10001:10001 model_artifacts model_artifacts
ENV PATH=/opt/logitserve/bin:$PATH \
    LOGITSERVE_HOST=0.0.0.0 \
    LOGITSERVE_PORT=8000
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=10s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['LOGITSERVE_PORT']), timeout=4); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["logitserve"]
CMD ["serve"]

# Every command: docker build --target train .
FROM common AS train
COPY --from=build-train /opt/logitserve /opt/logitserve
# /dev/shm stays writable when the file system is read-only.
ENV MPLCONFIGDIR=/dev/shm/matplotlib

# The default, which only serves.
FROM common AS serve
COPY --from=build-serve /opt/logitserve /opt/logitserve
