name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    name: Every check, on RabbitMQ 4.2 with the plugin
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install --yes faketime pgbouncer
      - name: Download the delayed-message plugin
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release download v4.2.0 --repo rabbitmq/rabbitmq-delayed-message-exchange \
            --pattern '*.ez' --dir "$RUNNER_TEMP/plugin"
          echo "RABBITMQ_DELAYED_PLUGIN_DIR=$RUNNER_TEMP/plugin" >>"$GITHUB_ENV"
      - run: .ci/run

  oldest-broker:
    name: Tests on RabbitMQ 3.10
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install --yes faketime pgbouncer
      - name: Install RabbitMQ 3.10
        run: |
          micromamba create --yes --prefix "$RUNNER_TEMP/rabbitmq" --channel conda-forge rabbitmq-server=3.10
          echo "TEST_RABBITMQ_BIN=$RUNNER_TEMP/rabbitmq/lib/rabbitmq/sbin" >>"$GITHUB_ENV"
      - run: npm ci
      - run: cargo xtask test --locked --no-fail-fast

  compose:
    name: A notification through Docker Compose
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: deploy/docker/up
      - name: Schedule one, and wait until it is sent
        run: |
          key=$(sed -n 's/^PUNCTUAL_ADMIN_KEY=//p' .env)
          api() { curl --silent --fail-with-body --header "Authorization: Bearer $key" "$@"; }
          id=$(api localhost:8080/api/notifications --json '{"content": "Stand up", "delay": "2s"}' | jq -er .id)
          for _ in $(seq 60); do
            api "localhost:8080/api/notifications/$id" | jq -e '.status == "SENT"' && exit
            sleep 1
          done
          exit 1
      - if: failure()
        run: docker compose logs
