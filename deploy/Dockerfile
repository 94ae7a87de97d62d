# From the root of the checkout: docker build -f deploy/Dockerfile -t settlement-scorer .
# Debian 13, as the wheel of orjson needs glibc 2.39.
FROM python:3.15.1-slim-trixie AS base

FROM base AS build
WORKDIR /build
COPY pyproject.toml README.md constraints.txt LICENSE* ./
COPY src src
RUN python -m pip wheel --no-deps --wheel-dir dist . \
    && python -m venv --without-pip /opt/scorer \
    && python -m pip --python /opt/scorer/bin/python install --constraint constraints.txt dist/*.whl

FROM base
COPY --from=build /opt/scorer /opt/scorer
# Only the embedded worker writes here.
RUN install -d -o 10001 -g 10001 /data
ENV SCORER_HOST=0.0.0.0 SCORER_DATA_DIR=/data
# A number, so that Kubernetes can check runAsNonRoot.
USER 10001:10001
EXPOSE 6066
ENTRYPOINT ["/opt/scorer/bin/scorer"]
CMD ["worker"]
