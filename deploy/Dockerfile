# Build from the root of a clone: docker build -f deploy/Dockerfile -t reprise .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=1 go build -trimpath -ldflags "-s -w -X github.com/reprise-bot/reprise/internal/cli.release=$VERSION" -o /bot ./cmd/bot

FROM node:22-bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git ripgrep \
 && rm -rf /var/lib/apt/lists/*
RUN npm install --global --no-audit --no-fund \
      @anthropic-ai/claude-code@2.1.328 \
      @google/gemini-cli@0.61.0 \
      @openai/codex@0.169.0 \
      opencode-ai@1.18.33 \
 && npm cache clean --force
RUN useradd --uid 10001 --create-home reprise \
 && install -d -m 0700 -o reprise -g reprise /var/lib/reprise
COPY --from=build /bot /usr/local/bin/bot

USER 10001
WORKDIR /home/reprise
ENV REPRISE_DATA_DIR=/var/lib/reprise \
    REPRISE_LISTEN=0.0.0.0:8080 \
    REPRISE_RUNNER_SANDBOX=required
VOLUME /var/lib/reprise
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s CMD ["curl", "-fsS", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["bot"]
CMD ["serve"]
