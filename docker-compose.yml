# The full stack. Start it with deploy/docker/up, which writes its three secrets to .env the first time.
name: punctual

x-punctual: &punctual
  build:
    context: .
    dockerfile: deploy/docker/punctual.Dockerfile
  environment:
    PUNCTUAL_ADMIN_KEY: ${PUNCTUAL_ADMIN_KEY:?run deploy/docker/up once, to write it to .env}
    PUNCTUAL_DATABASE_URL: postgres://punctual:${POSTGRES_PASSWORD:-}@postgres/punctual
    PUNCTUAL_AMQP_URL: amqp://punctual:${RABBITMQ_PASSWORD:-}@rabbitmq/%2f
  # Further PUNCTUAL_* settings, and the channels' secrets.
  env_file: .env
  depends_on:
    postgres:
      condition: service_healthy
    rabbitmq:
      condition: service_healthy
  healthcheck:
    test: [CMD, /usr/local/bin/punctual, ready]
    interval: 5s
    timeout: 5s
    start_period: 60s
  # Longer than a lease, so that every send in flight ends and is recorded.
  stop_grace_period: 45s
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  producer:
    <<: *punctual
    command: [producer]
    ports: ["127.0.0.1:8080:8080"]

  consumer:
    <<: *punctual
    command: [consumer]
    deploy:
      replicas: 2

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: punctual
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/docker/up once, to write it to .env}
    command: [postgres, -c, max_connections=300, -c, shared_buffers=512MB, -c, min_wal_size=2GB, -c, max_wal_size=4GB]
    shm_size: 256mb
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that runs during the first setup listens on a socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=punctual]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  rabbitmq:
    build:
      context: deploy/docker
      dockerfile: rabbitmq.Dockerfile
    # RabbitMQ files its data under its host's name, so the name must outlive the container.
    hostname: rabbitmq
    environment:
      RABBITMQ_DEFAULT_USER: punctual
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD:?run deploy/docker/up once, to write it to .env}
    ports: ["127.0.0.1:15672:15672"]
    volumes: ["rabbitmq:/var/lib/rabbitmq"]
    healthcheck:
      # Not rabbitmq-diagnostics: run as root during the first start, it writes a cookie that the broker cannot read.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/5672"]
      interval: 5s
      start_period: 120s
    restart: unless-stopped

volumes:
  postgres:
  rabbitmq:
