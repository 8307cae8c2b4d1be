FROM python:3.15-slim AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
# The libraries come first, so that a change of code reuses their layer.
COPY requirements/run.txt requirements/
RUN python -m venv /opt/fundpick && /opt/fundpick/bin/pip install --no-deps --only-binary :all: -r requirements/run.txt
COPY pyproject.toml README.md ./
COPY service service
COPY migrations migrations
RUN /opt/fundpick/bin/pip install --no-deps .

FROM python:3.15-slim
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data fundpick \
    && install -d -o fundpick -g fundpick /data
COPY --from=build /opt/fundpick /opt/fundpick
ENV PATH=/opt/fundpick/bin:$PATH PYTHONUNBUFFERED=1 FUNDPICK_DATA_DIR=/data
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=8s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health/ready'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["fundpick"]
CMD ["serve", "--host", "0.0.0.0"]
