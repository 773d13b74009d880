# Puts RocketMQ in RabbitMQ's place in docker-compose.yml. It needs Compose 2.24.4 or later. Start it with:
#
#   export COMPOSE_FILE=docker-compose.yml:deploy/docker/rocketmq.compose.yml
#   deploy/docker/up
#
# RocketMQ asks for no access keys here, so none of its ports is published.

x-punctual: &punctual
  environment:
    PUNCTUAL_AMQP_URL: ""
    PUNCTUAL_ROCKETMQ_URL: rocketmq://rocketmq:8081
    PUNCTUAL_TIMER: rocketmq
  depends_on: !override
    postgres:
      condition: service_healthy
    rocketmq-setup:
      condition: service_completed_successfully

x-rocketmq: &rocketmq
  image: apache/rocketmq:5.3.3
  environment:
    NAMESRV_ADDR: rocketmq-namesrv:9876
    # The image's scripts would take several gigabytes for each server.
    JAVA_OPT_EXT: -Xms256m -Xmx1g -Xmn128m

services:
  producer: *punctual
  consumer: *punctual
  rabbitmq: !reset null

  rocketmq-namesrv:
    <<: *rocketmq
    command: [sh, mqnamesrv]
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/9876"]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  # A new volume belongs to root, and the broker does not run as root.
  rocketmq-volume:
    <<: *rocketmq
    user: root
    command: [chown, "rocketmq:", /home/rocketmq/store]
    volumes: ["rocketmq:/home/rocketmq/store"]

  # The broker, with the proxy embedded.
  rocketmq:
    <<: *rocketmq
    command: [sh, mqbroker, --enable-proxy, -n, "rocketmq-namesrv:9876"]
    volumes: ["rocketmq:/home/rocketmq/store"]
    depends_on:
      rocketmq-namesrv:
        condition: service_healthy
      rocketmq-volume:
        condition: service_completed_successfully
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/8081"]
      interval: 5s
      start_period: 120s
    restart: unless-stopped

  # Makes the topics and the group. mqadmin exits with 0 whatever happens, so its output is checked.
  rocketmq-setup:
    <<: *rocketmq
    command:
      - sh
      - -ec
      - |
        sh mqadmin updateTopic -c DefaultCluster -t punctual-due -a +message.type=DELAY | grep success
        sh mqadmin updateTopic -c DefaultCluster -t punctual-due-bulk -a +message.type=DELAY | grep success
        sh mqadmin updateTopic -c DefaultCluster -t punctual-dead -a +message.type=NORMAL | grep success
        sh mqadmin updateSubGroup -c DefaultCluster -g punctual | grep success
    depends_on:
      rocketmq:
        condition: service_healthy

volumes:
  rocketmq:
