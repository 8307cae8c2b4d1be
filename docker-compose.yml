# Needs Docker Compose 2.24 or newer. An older one fails to parse the optional `env_file` below.
name: fundpick

x-fundpick: &fundpick
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  logging: &logging {driver: local}  # Unlike Docker's default, this driver rotates its files.
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    FUNDPICK_DATABASE_URL: postgresql://fundpick_service@/fundpick?host=/var/run/postgresql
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
    database-role:
      condition: service_completed_successfully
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
    security_opt: ["no-new-privileges:true"]
    command:
      - postgres
      - --listen_addresses=127.0.0.1
      - --hba_file=/etc/fundpick/pg_hba.conf
      - --ident_file=/etc/fundpick/pg_ident.conf
      - --shared_buffers=256MB
      - --work_mem=32MB
    shm_size: 256mb
    logging: *logging
    environment:
      POSTGRES_USER: fundpick
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - ./deploy:/etc/fundpick:ro
      - postgres:/var/lib/postgresql
      - socket:/var/run/postgresql
    healthcheck:
      # Over its own loopback, since the socket also answers during first-time set-up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, fundpick]
      interval: 3s
      start_period: 60s

  # Gives the database to a role that is no superuser. It is safe to run on a volume that has data.
  database-role:
    image: postgres:18
    user: postgres
    network_mode: none
    cap_drop: [ALL]
    entrypoint: [psql, --username=fundpick, --set=ON_ERROR_STOP=1, --file=/service_role.sql]
    volumes:
      - ./service/fundpick/store/postgres/service_role.sql:/service_role.sql:ro
      - socket:/var/run/postgresql
    depends_on:
      postgres:
        condition: service_healthy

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
