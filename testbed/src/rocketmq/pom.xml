<?xml version="1.0" encoding="UTF-8"?>
<!-- Lists RocketMQ's servers, so that Maven can fetch them with their libraries. Nothing is built from it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>punctual</groupId>
  <artifactId>testbed-rocketmq</artifactId>
  <version>0</version>

  <properties>
    <rocketmq.version>5.3.3</rocketmq.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.rocketmq</groupId>
      <artifactId>rocketmq-namesrv</artifactId>
      <version>${rocketmq.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.rocketmq</groupId>
      <artifactId>rocketmq-proxy</artifactId>
      <version>${rocketmq.version}</version>
    </dependency>
  </dependencies>
</project>
