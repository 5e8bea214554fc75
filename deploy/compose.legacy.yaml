# Adds the listener that CuZK images report to. It has no credentials: read docs/migrating.md first.
#   docker compose --env-file .env -f deploy/compose.yaml -f deploy/compose.legacy.yaml up -d --build
services:
  manager:
    environment:
      # Inside the container. The published address below decides who can reach it.
      LEGACY_LISTEN: 0.0.0.0:1235
    # Where the workers' tunnel ends on this machine. Never a public address: Docker's ports bypass ufw.
    ports: ["${LEGACY_PUBLISH:-127.0.0.1:1235}:1235"]
