name: fundpick

x-fundpick: &fundpick
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    FUNDPICK_DATABASE_URL: postgresql://fundpick@/fundpick?host=/var/run/postgresql
    FUNDPICK_DATA_DIR: /data
    FUNDPICK_MODELS_DIR: /models
  tmpfs: [/tmp]
  volumes:
    - data:/data
    - socket:/var/run/postgresql
    - ./models/compose:/models
  depends_on:
    postgres:
      condition: service_healthy
    models-folder:
      condition: service_completed_successfully

services:
  api:
    <<: *fundpick
    command: [serve, --host, 0.0.0.0, --no-scheduler]
    ports: ["${FUNDPICK_PUBLISH:-127.0.0.1:8000}:8000"]

  worker:
    <<: *fundpick
    command: [worker]
    healthcheck:
      # The worker touches this file every few seconds while it can reach Postgres.
      test: [CMD-SHELL, "find /tmp/fundpick-worker.alive -mmin -1 | grep -q ."]
      interval: 10s
      start_period: 30s

  # Postgres has no network, and so no password to set or leak: only containers that mount its socket can reach it.
  postgres:
    image: postgres:18
    restart: unless-stopped
    stop_grace_period: 60s
    network_mode: none
    command: [postgres, --listen_addresses=127.0.0.1, --shared_buffers=256MB, --work_mem=32MB, --max_wal_size=2GB]
    shm_size: 256mb
    environment:
      POSTGRES_USER: fundpick
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - postgres:/var/lib/postgresql
      - socket:/var/run/postgresql
    healthcheck:
      # Over its own loopback, since the socket also answers during first-time set-up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, fundpick]
      interval: 3s
      start_period: 60s

  # Hands the image's user a folder of its own inside models/, whoever owns the checkout.
  models-folder:
    build: .
    user: root
    network_mode: none
    entrypoint: [chown, "10001:10001", /models]
    volumes: ["./models/compose:/models"]
    healthcheck:
      disable: true

volumes:
  data:
  postgres:
  socket:
