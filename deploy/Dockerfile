# The server with one app, and the runtimes for its tools. From the top of the repository:
#   docker build -f deploy/Dockerfile --build-arg APP=examples/support -t everthread .
#   docker run -p 3001:3001 -v everthread:/app/.everthread everthread

FROM node:22-trixie-slim AS node

FROM rust:1.95-trixie AS build
# npm builds the console.
COPY --from=node /usr/local /usr/local
WORKDIR /source
COPY . .
RUN EVERTHREAD_CONSOLE=required cargo build --profile dist --locked --bin everthread

FROM node
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 python3-venv tini \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/target/dist/everthread /usr/local/bin/

ARG APP=examples/support
WORKDIR /app
COPY $APP .
# COPY keeps the checkout's modes, which may let only root read the app.
RUN chmod -R a+rX . \
    && if [ -f requirements.txt ]; then \
      python3 -m venv .venv && .venv/bin/pip install --no-cache-dir --requirement requirements.txt; \
    fi \
    && if [ -f package-lock.json ]; then npm ci --omit=dev; fi \
    && install -d -o 1000 -g 1000 .everthread

USER 1000:1000
VOLUME /app/.everthread
EXPOSE 3001
HEALTHCHECK --interval=10s --timeout=5s --start-period=2m \
    CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT || 3001}/healthz`).then(r => process.exit(r.ok ? 0 : 1))"]
# tini reaps the children of tools that were killed.
ENTRYPOINT ["tini", "--", "everthread"]
CMD ["start", "--host", "0.0.0.0", "--first-key"]
