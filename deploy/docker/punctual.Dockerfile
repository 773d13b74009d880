# From the repository's root: docker build -f deploy/docker/punctual.Dockerfile -t punctual .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/source/target,sharing=locked \
    cargo build --release --locked --bin punctual \
    && install -D target/release/punctual /out/punctual \
    && mkdir /out/data

# glibc and the CA certificates, with no shell and no package manager.
FROM gcr.io/distroless/cc-debian13:nonroot
COPY --from=build /out/punctual /usr/local/bin/punctual
COPY --from=build --chown=65532:65532 /out/data /data
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
# The SQLite file and punctual.toml are looked for here.
WORKDIR /data
# The database outlives the container, also when no volume is named.
VOLUME /data
ENV PUNCTUAL_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=5s --start-period=60s CMD ["/usr/local/bin/punctual", "ready"]
ENTRYPOINT ["/usr/local/bin/punctual"]
CMD ["serve"]
