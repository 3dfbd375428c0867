x-locked-down: &locked-down
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  api:
    <<: *locked-down
    build: .
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["./model_artifacts:/work/model_artifacts:ro"]
    # Passed on only if they are set in the shell or in .env.
    environment:
      - LOGITSERVE_ACCESS_LOG
      - LOGITSERVE_API_KEY
      - LOGITSERVE_CORS_ORIGINS
      - LOGITSERVE_DEFAULT_MODEL
      - LOGITSERVE_ROOT_PATH
      - LOGITSERVE_WORKERS
    restart: unless-stopped
    stop_grace_period: 25s

  # docker compose run --rm --user "$(id -u):$(id -g)" train applicants.csv --target admit
  train:
    <<: *locked-down
    build: {context: ., target: train}
    profiles: [train]
    entrypoint: [logitserve, train]
    command: []
    volumes: [".:/work"]
    tmpfs: [/tmp]
    network_mode: none
    healthcheck: {disable: true}
