# docker build -f deploy/Dockerfile -t fac .
# For the CUDA variant, compose.cuda.yaml gives the two bases.
ARG BUILD_BASE=debian:12-slim
ARG BASE=debian:12-slim

FROM ${BUILD_BASE} AS build
RUN apt-get update -qq && apt-get install -qq --no-install-recommends ca-certificates make
# Neither base has GCC 16, so set-up takes it from conda-forge.
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/micromamba
COPY . /src
RUN make -C /src install PREFIX=/opt/fac

FROM ${BASE}
COPY --from=build /opt/fac /opt/fac
RUN ln -s /opt/fac/bin/fac /usr/local/bin/fac && groupadd --gid 10001 fac && \
    useradd --uid 10001 --gid 10001 fac && install -d -o fac -g fac /runs
USER 10001:10001
WORKDIR /runs
ENTRYPOINT ["fac"]
CMD ["--help"]
