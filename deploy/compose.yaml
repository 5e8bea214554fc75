# From the repository's root, with VAST_API_KEY, PUBLIC_URL and POSTGRES_PASSWORD in .env:
#   docker compose --env-file .env -f deploy/compose.yaml up -d --build
name: vast-manager

services:
  manager:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file: ../.env
    environment:
      # Required, since a start without it would claim the database for the demo.
      VAST_API_KEY: ${VAST_API_KEY:?set it in .env}
      DATABASE_URL: postgres://vast_manager:${POSTGRES_PASSWORD:?set it in .env, in letters and digits}@postgres/vast_manager
      HOST: 0.0.0.0
      PORT: "3000"
      DATA_DIR: /data
    # For a TLS proxy or a tunnel on this machine. For CuZK images, compose.legacy.yaml also publishes port 1235.
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["manager:/data"]
    init: true
    restart: unless-stopped
    stop_grace_period: 15s
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: vast_manager
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "vast_manager"]
      interval: 5s
      retries: 12

volumes:
  manager:
  postgres:
