# TASK=walker-walk OPTIONS="--seed 1 envs=64" docker compose -f deploy/compose.yaml up --scale actor=8
# The same command resumes. The run, and the keys that its learner makes, are in the volume.
name: fac

x-fac: &fac
  image: fac
  init: true
  read_only: true
  cap_drop: [ALL]

services:
  learner:
    <<: *fac
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: learner ${TASK:-cheetah-run} --resume ${RUN:-run} --listen 0.0.0.0:5555 ${OPTIONS:-}
    volumes: [runs:/runs]
    restart: on-failure:5
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, fac, status, "${RUN:-run}", --connect, "127.0.0.1:5555"]
      interval: 15s
      start_period: 2m

  actor:
    <<: *fac
    pull_policy: never
    command: actor --ticket ${RUN:-run}/ticket --connect learner:5555 --wait 300
    volumes: [runs:/runs:ro]
    restart: on-failure
    depends_on: [learner]

volumes:
  runs:
