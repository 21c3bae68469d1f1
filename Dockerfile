ARG BASE=python:3.15-slim-trixie

FROM ${BASE} AS build
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY requirements/runtime.txt requirements/dev.txt ./
RUN python3 -m venv /opt/stratmine && /opt/stratmine/bin/pip install --no-cache-dir -r runtime.txt
# Further packages, such as flower, at the versions that the tests use.
ARG EXTRA_PACKAGES=""
RUN [ -z "$EXTRA_PACKAGES" ] || /opt/stratmine/bin/pip install --no-cache-dir -c dev.txt $EXTRA_PACKAGES
COPY . .
RUN /opt/stratmine/bin/pip install --no-cache-dir --no-deps .

FROM ${BASE}
COPY --from=build /opt/stratmine /opt/stratmine
RUN useradd --uid 10001 --create-home stratmine && install -d -o 10001 -m 700 /storage
USER 10001
ENV PATH=/opt/stratmine/bin:$PATH STRATMINE_HOST=0.0.0.0
EXPOSE 8000
ENTRYPOINT ["stratmine"]
CMD ["api"]
