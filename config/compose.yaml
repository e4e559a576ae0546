# A cluster on one Docker host: see docs/cluster.md. Beside this file, `.env` holds POSTGRES_PASSWORD and REDIS_PASSWORD,
# in letters and digits, and `picoclaw.env` holds the gateway's own variables.
name: picoclaw

x-gateway: &gateway
  build: ..
  restart: unless-stopped
  env_file: picoclaw.env
  environment:
    PICOCLAW_STORE_URL: postgres://picoclaw:${POSTGRES_PASSWORD:?put it in .env}@postgres/picoclaw
    PICOCLAW_BUS_REDIS_URL: redis://:${REDIS_PASSWORD:?put it in .env}@redis
    PICOCLAW_DEBUG_HOST: 0.0.0.0
  volumes:
    - home:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  channels:
    <<: *gateway
    command: [gateway, --role, channels]
    ports:
      - 127.0.0.1:7887:7887

  # Whichever of the two asks first has the bots.
  standby:
    <<: *gateway
    command: [gateway, --role, channels]

  worker:
    <<: *gateway
    command: [gateway, --role, worker]
    deploy:
      replicas: 3

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: picoclaw
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    volumes:
      - store:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image first runs a server on a socket alone, and then restarts it.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, picoclaw]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # It keeps nothing: all work is found again from the store.
    command: [redis-server, --save, "", --appendonly, "no", --requirepass, "${REDIS_PASSWORD:?put it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put it in .env}
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

volumes:
  home:
  store:
