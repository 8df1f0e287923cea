# One node on SQLite. Copy env.example to .env, then: docker compose up --build -d
services:
  reprise:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: reprise
    restart: unless-stopped
    init: true
    env_file: .env
    environment:
      REPRISE_RUNNER_SANDBOX: required
    ports:
      - "127.0.0.1:8080:8080"
    volumes:
      - data:/var/lib/reprise
    # Keep this a minute above runner.shutdown_grace: runs are saved after the grace period.
    stop_grace_period: 90s
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      # Bubblewrap makes a user namespace (seccomp), mounts in it (AppArmor),
      # and mounts a new /proc, which Linux refuses while parts of ours are masked.
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined

volumes:
  data:
