# Once, to make a key, show it and keep it:
#   echo "STRATMINE_WRITE_KEYS=$(openssl rand -hex 24)" | tee -a .env
# Then, with any other settings in .env too:
#   docker compose up --scale worker=4
x-settings: &settings
  STRATMINE_REDIS_URL: redis://redis:6379/0
  STRATMINE_STORAGE: ${STRATMINE_STORAGE:-/storage}
  STRATMINE_API_PROCESSES:
  STRATMINE_MAX_WAITERS:
  STRATMINE_MAX_UPLOAD_MB:
  STRATMINE_STALL_SECONDS:
  STRATMINE_MAX_QUEUED:
  STRATMINE_THREADS:
  STRATMINE_JOB_SECONDS:
  STRATMINE_JOB_MEMORY_MB:
  STRATMINE_JOB_PATTERNS:
  STRATMINE_QUICK_MILLISECONDS:
  STRATMINE_LEASE_SECONDS:
  STRATMINE_RESULT_SECONDS:
  STRATMINE_RESULT_MB:
  # For storage on S3.
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:
  AWS_REGION:
  AWS_DEFAULT_REGION:
  AWS_ENDPOINT_URL:
  AWS_ENDPOINT_URL_S3:

x-stratmine: &stratmine
  build: .
  init: true
  restart: unless-stopped
  volumes:
    - storage:/storage
  depends_on:
    redis:
      condition: service_healthy

services:
  api:
    <<: *stratmine
    command: api
    environment:
      <<: *settings
      STRATMINE_WRITE_KEYS: ${STRATMINE_WRITE_KEYS:?Make a key first, as the top of docker-compose.yml shows}
      STRATMINE_READ_KEYS: ${STRATMINE_READ_KEYS:-}
    ports:
      - "${PUBLISH:-127.0.0.1:8000}:8000"
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s

  worker:
    <<: *stratmine
    command: worker
    environment: *settings
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, stratmine, worker, --check]
      interval: 30s

  # Celery's monitor, with `--profile flower`. It has no login, so it is published only on loopback.
  flower:
    <<: *stratmine
    profiles: [flower]
    build:
      context: .
      args:
        EXTRA_PACKAGES: flower
    entrypoint: [celery, -A, worker.app, flower, --address=0.0.0.0]
    environment:
      STRATMINE_REDIS_URL: redis://redis:6379/0
    volumes: []
    ports:
      - "127.0.0.1:5555:5555"

  redis:
    image: redis:7.4-alpine
    command: >-
      redis-server --appendonly yes --appendfsync always --save ""
      --maxmemory ${REDIS_MEMORY:-4gb} --maxmemory-policy noeviction
    restart: unless-stopped
    volumes:
      - data:/data
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

volumes:
  data:
  storage:
