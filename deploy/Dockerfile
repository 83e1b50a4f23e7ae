# The server with one app, and the runtimes for its tools. From the top of the repository:
#   docker build -f deploy/Dockerfile --build-arg APP=examples/support -t everthread .

FROM node:22-trixie-slim AS node

FROM rust:1.95-trixie AS build
# npm builds the console.
COPY --from=node /usr/local /usr/local
WORKDIR /source
COPY . .
RUN EVERTHREAD_CONSOLE=required cargo build --release --locked --bin everthread

FROM node
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 python3-venv tini \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/target/release/everthread /usr/local/bin/

ARG APP=examples/support
WORKDIR /app
COPY $APP .
RUN if [ -f requirements.txt ]; then \
      python3 -m venv .venv && .venv/bin/pip install --no-cache-dir --requirement requirements.txt; \
    fi \
    && if [ -f package-lock.json ]; then npm ci --omit=dev; fi \
    && install -d -o 1000 -g 1000 .everthread

USER 1000:1000
EXPOSE 3001
# tini reaps the children of tools that were killed.
ENTRYPOINT ["tini", "--", "everthread"]
CMD ["start", "--host", "0.0.0.0"]
