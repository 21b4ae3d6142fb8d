# It needs three secrets. See docs/deployment.md.
name: facetry

x-environment: &environment
  FACETRY_DATABASE_URL: postgresql://facetry:${POSTGRES_PASSWORD:?}@postgres/facetry
  FACETRY_REDIS_URL: redis://:${REDIS_PASSWORD:?}@redis:6379/0
  FACETRY_ADMIN_TOKEN: ${FACETRY_ADMIN_TOKEN:?}
  FACETRY_METRICS_TOKEN: ${FACETRY_METRICS_TOKEN:-}
  FACETRY_PULSE_FILE: /tmp/pulse

x-role: &role
  image: facetry:0.1.0
  pull_policy: never
  environment: *environment
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  read_only: true
  cap_drop: [ALL]
  tmpfs: [/tmp]
  volumes: ["cache:/var/cache/facetry", "data:/var/lib/facetry"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD, sh, -c, 'find "$$FACETRY_PULSE_FILE" -mmin -10 | grep -q .']
    start_period: 5m

services:
  api:
    <<: *role
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [api, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/healthz")
      start_period: 5m
  stream:
    <<: *role
    command: [stream]
  intake:
    <<: *role
    command: [worker, --queue, intake]
  background:
    <<: *role
    command: [worker, --queue, background]
  beat:
    <<: *role
    command: [beat]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: facetry
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, facetry]
      interval: 5s
  redis:
    image: redis:7
    restart: unless-stopped
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?}
      - --appendonly
      - "yes"
      - --maxmemory
      - 2gb
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  cache:
  data:
  postgres:
  redis:
