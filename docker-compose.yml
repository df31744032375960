# memline for a team. docs/how-to/deploying.md explains it; start by copying ops/env.example to .env.
name: memline

x-memline: &memline
  image: memline:local
  pull_policy: never
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["models:/models"]
  logging: &logging
    driver: local
  env_file: .env
  environment:
    MEMLINE_DATABASE_URL: postgresql://memline:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/memline
    MEMLINE_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    MEMLINE_METRICS_KEY: ${MEMLINE_METRICS_KEY:?set it in .env}
    ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
    # These are in .env for other services.
    GRAFANA_PASSWORD: ""
    SLACK_WEBHOOK_URL: ""
  depends_on:
    migrate: {condition: service_completed_successfully}
    prepare: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-celery: &celery
  <<: *memline
  # Long enough for a call to Claude to end. Work that is cut short is only done again.
  stop_grace_period: 100s
  healthcheck:
    test: [CMD, memline, alive]
    interval: 30s
    timeout: 20s
    start_period: 1m

services:
  postgres:
    image: pgvector/pgvector:pg18
    command: [postgres, -c, max_connections=200]
    restart: unless-stopped
    shm_size: 256mb
    logging: *logging
    environment:
      POSTGRES_USER: memline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, because the server that runs during the first start listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, memline]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:8-alpine
    # It saves nothing: the ledger is the truth, and an event on `memline.ingest` is not yet redacted.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    restart: unless-stopped
    logging: *logging
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

  migrate:
    <<: *memline
    # The one service that builds the image, which all the others then use.
    build: {context: ., dockerfile: ops/Dockerfile}
    pull_policy: build
    command: [memline, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  prepare:
    <<: *memline
    command: [memline, prepare]
    restart: "no"
    depends_on:
      migrate: {condition: service_completed_successfully}

  worker-model:
    <<: *celery
    command: [memline, worker, --pool, threads, --stage, extract, --stage, conflicts]

  # Threads share one copy of the model, and run it side by side.
  worker-embed:
    <<: *celery
    command: [memline, worker, --pool, threads, --concurrency, "2", --stage, embed]

  worker-store:
    <<: *celery
    command: [memline, worker, --concurrency, "4", --stage, ingest, --stage, dedupe, --stage, write]

  # By itself, so that the sweeper never waits behind a backlog.
  worker-upkeep:
    <<: *celery
    command: [memline, worker, --concurrency, "4", --stage, sweep, --stage, maintain]

  beat:
    <<: *celery
    command: [memline, beat]

  server:
    <<: *memline
    command: [memline, serve, --host, 0.0.0.0, --port, "7317"]
    ports: ["${SERVER_ADDRESS:-127.0.0.1:7317}:7317"]
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1:7317'); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
      interval: 30s
      timeout: 20s
      start_period: 1m

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring, alerts]
    restart: unless-stopped
    logging: *logging
    secrets: [metrics_key]
    volumes: ["./ops/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]

  grafana:
    image: grafana/grafana:12.0.2
    profiles: [monitoring]
    restart: unless-stopped
    logging: *logging
    depends_on: [prometheus]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/memline.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
    volumes:
      - ./ops/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./ops/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./ops/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    profiles: [alerts]
    restart: unless-stopped
    logging: *logging
    secrets: [slack_webhook_url]
    volumes: ["./ops/alertmanager:/etc/alertmanager:ro", "alertmanager:/alertmanager"]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9093/-/ready"]

secrets:
  metrics_key: {environment: MEMLINE_METRICS_KEY}
  slack_webhook_url: {environment: SLACK_WEBHOOK_URL}

volumes:
  postgres:
  models:
  prometheus:
  grafana:
  alertmanager:
