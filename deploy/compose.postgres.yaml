# PostgreSQL, a web node and runner nodes. Copy env.example to .env, put the App's
# key in app.pem, readable by user 10001, then:
#   docker compose -f compose.postgres.yaml up --build -d --scale runner=3
x-environment: &environment
  REPRISE_DATABASE_URL: postgres://reprise:${POSTGRES_PASSWORD:?set it in .env}@postgres/reprise?sslmode=disable
  REPRISE_ADMIN_TOKEN: ${REPRISE_ADMIN_TOKEN:?set it in .env}
  REPRISE_GITHUB_APP_ID: ${REPRISE_GITHUB_APP_ID:?set it in .env}
  REPRISE_GITHUB_PRIVATE_KEY_FILE: /run/secrets/app_key
  REPRISE_RUNNER_SANDBOX: required

x-node: &node
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  init: true
  env_file: .env
  secrets: [app_key]
  depends_on:
    postgres:
      condition: service_healthy
  # Keep this a minute above runner.shutdown_grace: runs are saved after the grace period.
  stop_grace_period: 90s
  cap_drop: [ALL]

services:
  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: reprise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=reprise]
      interval: 5s
      retries: 12

  web:
    <<: *node
    environment:
      <<: *environment
      REPRISE_ROLE: web
    ports:
      - "127.0.0.1:8080:8080"
    security_opt:
      - no-new-privileges:true

  # Each runner has a data folder of its own, in the image's unnamed volume.
  runner:
    <<: *node
    environment:
      <<: *environment
      REPRISE_ROLE: runner
    security_opt:
      - no-new-privileges:true
      # For bubblewrap; compose.yaml gives the reasons.
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined

secrets:
  app_key:
    file: ./app.pem

volumes:
  postgres:
