package punctual.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import punctual.spring.FaultyProxy.Fault;
import punctual.spring.FaultyProxy.Seen;
import punctual.spring.test.PunctualServer;

class RetryTest {

    private static final NotificationRequest REMINDER = NotificationRequest.after(Duration.ofDays(1)).content("Renew");

    private static PunctualServer server;
    private FaultyProxy proxy;

    @BeforeAll
    static void startServer() {
        server = PunctualServer.start("");
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    @BeforeEach
    void startProxy() throws IOException {
        proxy = new FaultyProxy(server.url());
    }

    @AfterEach
    void stopProxy() {
        proxy.close();
    }

    @Test
    void aRequestWhoseAnswerIsLostTakesEffectOnce() {
        proxy.faults.addAll(List.of(Fault.LOSE_ANSWER, Fault.BAD_GATEWAY));
        withClient(client -> {
            Notification made = client.schedule(REMINDER.group("lost"));
            assertThat(proxy.seen).hasSize(3).extracting(Seen::idempotencyKey).containsOnly(made.key());
            assertThat(client.call("GET", "/api/notifications?group=lost", null, JsonNode.class).get("items"))
                    .hasSize(1);
        });
    }

    @Test
    void twoEqualCallsAreTwoNotifications() {
        withClient(client -> assertThat(client.schedule(REMINDER).id()).isNotEqualTo(client.schedule(REMINDER).id()));
    }

    @Test
    void aPutKeepsOneKeyOverItsAttempts() {
        proxy.faults.add(Fault.LOSE_ANSWER);
        withClient(client -> client.put("snooze", REMINDER));
        assertThat(proxy.seen).hasSize(2).containsOnly(proxy.seen.get(0));
        assertThat(proxy.seen.get(0).idempotencyKey()).isNotNull();
    }

    @Test
    void aMoveWhoseAnswerIsLostIsNotRepeated() {
        withClient(client -> {
            client.put("moved", REMINDER);
            proxy.faults.add(Fault.LOSE_ANSWER);
            assertFails("unreachable", () -> client.reschedule("moved", NotificationRequest.after(Duration.ofDays(2))));
        });
        assertThat(proxy.seen).hasSize(2);
    }

    @Test
    void aBatchCanSkipConflicts() {
        Map<String, Object> batch = Map.of("notifications", List.of(Map.of("content", "A", "delay", "1d", "key", "a")));
        String path = "/api/notifications/batch?onConflict=skip";
        withClient(client -> assertThat(client.call("POST", path, batch, JsonNode.class).get("ids")).hasSize(1));
    }

    @Test
    void aRefusalIsNotRepeated() {
        withClient(client -> assertFails("not_found", () -> client.cancel("nothing")));
        assertThat(proxy.seen).hasSize(1);
    }

    @Test
    void aLongRetryAfterIsLeftToTheCaller() {
        proxy.faults.add(Fault.THROTTLE_FOR_AN_HOUR);
        withClient(client -> assertFails("rate_limited", () -> client.schedule(REMINDER)));
        assertThat(proxy.seen).hasSize(1);
    }

    @Test
    void theAttemptsRunOut() {
        proxy.isAway = true;
        withClient(client -> assertFails("unreachable", () -> client.schedule(REMINDER)), "punctual.max-attempts=2");
        assertThat(proxy.seen).hasSize(2);
    }

    @Test
    void anAttemptHasATimeLimit() {
        proxy.faults.add(Fault.HANG);
        withClient(client -> assertFails("unreachable", () -> client.schedule(REMINDER)),
                "punctual.max-attempts=1", "punctual.timeout=100ms");
    }

    @Test
    void aProxysErrorPageIsABadAnswer() {
        proxy.faults.add(Fault.BAD_GATEWAY);
        withClient(client -> assertFails("bad_answer", () -> client.find("any")), "punctual.max-attempts=1");
    }

    private static void assertFails(String code, Runnable call) {
        assertThatExceptionOfType(PunctualException.class).isThrownBy(call::run)
                .extracting(PunctualException::code).isEqualTo(code);
    }

    private void withClient(Consumer<PunctualClient> test, String... properties) {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class))
                .withPropertyValues("punctual.url=" + proxy.url())
                .withPropertyValues(properties)
                .run(context -> test.accept(context.getBean(PunctualClient.class)));
    }
}
