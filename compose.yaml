# One team server and its database. Put a TLS proxy in front of it: see docs/teams.md.
#
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
#   docker compose run --rm server token create first-agent
#   docker compose up --detach
services:
  server:
    build: .
    # STIGMERGY_HOST is the name by which clients reach the proxy.
    command: serve --replies brief --http 0.0.0.0:8080 --allow-host ${STIGMERGY_HOST:-localhost}
    restart: unless-stopped
    stop_grace_period: 20s
    environment:
      STIGMERGY_DB_PATH: postgres://stigmergy:${POSTGRES_PASSWORD:?put it in .env}@database/stigmergy?sslmode=disable
      STIGMERGY_PROJECT: ${STIGMERGY_PROJECT:-default}
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: stigmergy
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, stigmergy]
      interval: 2s
      retries: 30

volumes:
  database:
