# From the top of the checkout: docker build --file host/deploy/Dockerfile --tag memo-host .

FROM node:22-bookworm-slim AS node

FROM rust:1.95-bookworm AS build
# Node bundles the web page.
COPY --from=node /usr/local /usr/local
WORKDIR /source
COPY . .
RUN make dist

FROM debian:bookworm-slim
RUN useradd --system --uid 921 memo && install -d -o memo -m 700 /data
COPY --from=build /source/target/release/memo-host /usr/local/bin/
USER 921
ENV DATA_DIR=/data BIND=0.0.0.0
VOLUME /data
EXPOSE 5021
# Liveness: a host that is catching up must not be restarted for it.
HEALTHCHECK CMD ["memo-host", "status"]
ENTRYPOINT ["memo-host"]
CMD ["run"]
