# The team server: MCP over HTTP, on PostgreSQL. See docs/teams.md.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --profile dist --locked --bin stigmergy-mcp

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home stigmergy
COPY --from=build /source/target/dist/stigmergy-mcp /usr/local/bin/
USER stigmergy
WORKDIR /home/stigmergy
EXPOSE 8080
ENTRYPOINT ["stigmergy-mcp"]
CMD ["serve", "--replies", "brief", "--http", "0.0.0.0:8080"]
