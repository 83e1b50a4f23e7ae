# Two replicas of the example behind nginx, at http://127.0.0.1:8080.
#   export POSTGRES_PASSWORD=$(openssl rand -hex 16) ADMIN_TOKEN=$(openssl rand -hex 32)
#   docker compose -f deploy/compose.yaml up --build
name: everthread

x-replica: &replica
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    DATABASE_URL: postgres://everthread:${POSTGRES_PASSWORD:?}@postgres/everthread
    ADMIN_TOKEN: ${ADMIN_TOKEN:?}
  volumes:
    - ./everthread.toml:/app/everthread.toml:ro
  depends_on:
    postgres:
      condition: service_healthy
  # Longer than `[server] drain`.
  stop_grace_period: 35s
  restart: unless-stopped

services:
  replica1: *replica
  replica2: *replica

  nginx:
    image: nginx:stable
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
    # nginx looks up the replicas' addresses only as it starts.
    depends_on:
      replica1: &restarts-nginx
        condition: service_started
        restart: true
      replica2: *restarts-nginx
    restart: unless-stopped

  postgres:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: everthread
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=everthread]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  data:
