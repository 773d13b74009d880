package punctual.spring;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.UUID;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.springframework.boot.Banner;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.autoconfigure.context.PropertyPlaceholderAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.ServletWebServerFactoryAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** A web application of the starter and one bean, on a free loopback port. */
record TestApplication(ConfigurableApplicationContext context) implements AutoCloseable {

    @ImportAutoConfiguration({
        LifecycleAutoConfiguration.class, PropertyPlaceholderAutoConfiguration.class,
        ServletWebServerFactoryAutoConfiguration.class, PunctualAutoConfiguration.class})
    static class Starter {}

    static TestApplication start(String punctualUrl, Class<?> bean, String... properties) {
        return new TestApplication(new SpringApplicationBuilder(Starter.class, bean)
                .bannerMode(Banner.Mode.OFF)
                .registerShutdownHook(false)
                .properties("server.address=127.0.0.1", "server.port=0", "punctual.url=" + punctualUrl)
                .properties(properties)
                .run());
    }

    /** The limit is generous, since it is reached only by a failure or on a very busy machine. */
    static ConditionFactory await() {
        return Awaitility.await().pollInterval(Duration.ofMillis(25)).atMost(Duration.ofMinutes(1));
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    PunctualClient client() {
        return bean(PunctualClient.class);
    }

    String url() {
        return "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port");
    }

    JsonNode schedule(String key) {
        return client().call("GET", "/api/schedules/by-key/" + key, null, JsonNode.class);
    }

    /** Fires a schedule now, and returns the id of that firing. */
    UUID fire(String key) {
        String path = "/api/schedules/" + schedule(key).get("id").asText() + "/run";
        return client().call("POST", path, null, Notification.class).id();
    }

    Notification awaitStatus(UUID id, Notification.Status status) {
        return await().until(() -> client().find(id).orElseThrow(), found -> found.status() == status);
    }

    @Override
    public void close() {
        context.close();
    }
}
