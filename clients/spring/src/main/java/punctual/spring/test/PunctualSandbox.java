package punctual.spring.test;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.util.Assert;

/**
 * A {@link PunctualServer} in sandbox mode. Its clock stands still until it is advanced, and it captures what it
 * would send. Webhooks to this machine are really made, so listeners and jobs run.
 */
public final class PunctualSandbox implements AutoCloseable {

    private static final ObjectMapper JSON = JsonMapper.builder()
            .addModule(new JavaTimeModule())
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    private final HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final PunctualServer server;

    private PunctualSandbox(PunctualServer server) {
        this.server = server;
    }

    /** A send, as it was rendered. */
    public record Sent(
            UUID id,
            String key,
            Instant sentTime,
            int attempt,
            String channel,
            String to,
            String contact,
            String title,
            String content,
            String html,
            JsonNode data) {}

    private record SentList(List<Sent> items) {}

    private record Clock(Instant now) {}

    /** Starts one with no settings. */
    public static PunctualSandbox start() {
        return start("");
    }

    /**
     * Starts one with channels or an outbox. The settings are the text of its {@code punctual.toml}. It takes the
     * rows of every source that they name, so name only a test's database.
     */
    public static PunctualSandbox start(String settings) {
        return new PunctualSandbox(PunctualServer.start(settings, List.of("--sandbox", "--relay-outbox")));
    }

    /** Points the application under test at the sandbox, in place of whatever its own settings say. */
    public void register(DynamicPropertyRegistry properties) {
        properties.add("punctual.url", this::url);
        properties.add("punctual.api-key", () -> "");
        properties.add("punctual.webhook.base-url", () -> "");
        properties.add("punctual.webhook.secret", () -> "");
        properties.add("punctual.jobs.synchronous", () -> true);
    }

    public String url() {
        return server.url();
    }

    /** Moves the clock on, and returns its time once everything that came due is done. */
    public Instant advance(Duration duration) {
        return advance("by", duration);
    }

    /** Moves the clock on, and returns its time once everything that came due is done. */
    public Instant advanceTo(Instant time) {
        return advance("to", time);
    }

    /** Returns the clock's time. It waits for no advance, so a listener or a job may ask. */
    public Instant now() {
        return call(request("clock"), Clock.class).now();
    }

    /** Returns the latest 10,000 sends that have succeeded, oldest first. */
    public List<Sent> sent() {
        return call(request("sent"), SentList.class).items();
    }

    /** Empties the list of sends. Notifications and schedules stay. */
    public void clearSent() {
        call(request("sent").DELETE(), JsonNode.class);
    }

    private Instant advance(String field, Object value) {
        String body = JSON.createObjectNode().put(field, value.toString()).toString();
        return call(request("advance").POST(BodyPublishers.ofString(body)), Clock.class).now();
    }

    private HttpRequest.Builder request(String route) {
        return HttpRequest.newBuilder(URI.create(url() + "/api/sandbox/" + route))
                .header("Content-Type", "application/json")
                .timeout(Duration.ofMinutes(5));
    }

    /** Nothing is retried, because a second advance would move the clock again. */
    private <T> T call(HttpRequest.Builder request, Class<T> type) {
        try {
            HttpResponse<String> response = http.send(request.build(), BodyHandlers.ofString());
            Assert.state(response.statusCode() < 300, () -> "The sandbox refused a request: " + response.body());
            return response.body().isEmpty() ? null : JSON.readValue(response.body(), type);
        } catch (IOException e) {
            throw new UncheckedIOException("The sandbox did not answer", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while waiting for the sandbox", e);
        }
    }

    /** Stops it, and deletes its data. That also happens when the JVM exits. */
    @Override
    public void close() {
        server.close();
    }
}
