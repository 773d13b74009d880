<?xml version="1.0" encoding="UTF-8"?>
<!-- Sends the servers' warnings to the process's output, in place of some thirty files. -->
<configuration>
  <appender name="output" class="org.apache.rocketmq.logging.ch.qos.logback.core.FileAppender">
    <file>output.log</file>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level %logger: %.-500msg%n%ex{3}</pattern>
    </encoder>
  </appender>
  <root level="WARN">
    <appender-ref ref="output"/>
  </root>
</configuration>
