# The hooks and the app, with PostgreSQL. Edit periop.toml, then: POSTGRES_PASSWORD=... docker compose up --build
# All that must outlast a container is in the database: records, entries, sessions and their key.
services:
  periop:
    build: ../..
    environment:
      PERIOP_DATABASE_URL: postgresql://periop@database/periop
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes:
      - ./periop.toml:/var/lib/periop/periop.toml:ro
    ports:
      - 127.0.0.1:8000:8000 # for the proxy that ends TLS
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    stop_grace_period: 40s
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:18
    environment:
      POSTGRES_USER: periop
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes:
      - records:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, periop]
      interval: 5s
    restart: unless-stopped

volumes:
  records:
