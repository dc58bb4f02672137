# docker compose -f deploy/compose.yaml -f deploy/compose.cuda.yaml up --scale actor=8
services:
  learner:
    image: fac:cuda
    build:
      args:
        BUILD_BASE: nvidia/cuda:13.0.0-devel-ubuntu24.04
        BASE: nvidia/cuda:13.0.0-runtime-ubuntu24.04
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
  actor:
    image: fac:cuda
