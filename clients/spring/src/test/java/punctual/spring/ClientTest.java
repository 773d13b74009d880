package punctual.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static punctual.spring.NotificationRequest.after;
import static punctual.spring.NotificationRequest.at;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.jackson.JacksonAutoConfiguration;
import punctual.spring.Notification.Status;
import punctual.spring.test.PunctualServer;

class ClientTest {

    private static final String KEY = "0123456789abcdef0123456789abcdef";
    private static final Instant LATER = Instant.parse("2057-03-01T08:00:00Z");
    private static final NotificationRequest REMINDER = at(LATER).content("Renew");

    private static PunctualServer server;
    private static TestApplication application;
    private static PunctualClient client;

    @ImportAutoConfiguration(JacksonAutoConfiguration.class)
    static class WithJackson {}

    record Invoice(long invoiceId, BigDecimal total, LocalDate dueDate) {}

    @BeforeAll
    static void start() {
        server = PunctualServer.start("admin_key = '" + KEY + "'\ntime_zone = 'Asia/Tokyo'");
        application = TestApplication.start(server.url() + "/", WithJackson.class, "punctual.api-key=" + KEY,
                "spring.jackson.property-naming-strategy=SNAKE_CASE",
                "spring.jackson.serialization.write-dates-as-timestamps=true",
                "spring.jackson.deserialization.fail-on-unknown-properties=true");
        client = application.client();
    }

    @AfterAll
    static void stop() {
        application.close();
        server.close();
    }

    @Test
    void anInstantWithNanosecondsIsNeverEarly() {
        Notification made = client.schedule(at(LATER.plusNanos(123_456_789)).content("Renew"));
        assertThat(made.status()).isEqualTo(Status.PENDING);
        assertThat(made.triggerTime()).isEqualTo(LATER.plusMillis(124));
    }

    @ParameterizedTest
    @CsvSource({"Europe/Berlin, 08:00", "+08:00, 01:00", "GMT+08:00, 01:00", "Etc/GMT-8, 01:00", "Z, 09:00"})
    void aLocalTimeIsInItsZone(ZoneId zone, String utc) {
        Notification made = client.schedule(at(LocalDateTime.of(2057, 3, 1, 9, 0), zone).content("Renew"));
        assertThat(made.triggerTime()).isEqualTo("2057-03-01T" + utc + ":00Z");
    }

    @Test
    void aLocalTimeWithNoZoneIsInThatOfPunctual() {
        Notification made = client.schedule(at(LocalDateTime.of(2057, 3, 1, 9, 0)).content("Renew"));
        assertThat(made.triggerTime()).isEqualTo("2057-03-01T00:00:00Z");
    }

    @ParameterizedTest
    @ValueSource(strings = {"PT0S", "PT0.25S", "PT1M0.123456789S", "P400D"})
    void aDelayCountsFromNow(Duration delay) {
        Instant before = Instant.now().minusMillis(1);
        Instant time = client.schedule(after(delay).content("Renew")).triggerTime();
        assertThat(time).isBetween(before.plus(delay), Instant.now().plus(delay).plusMillis(2));
    }

    @Test
    void theApplicationsJacksonSettingsNeitherApplyNorChange() throws Exception {
        Invoice invoice = new Invoice(Long.MAX_VALUE, new BigDecimal("19.90"), LocalDate.of(2057, 3, 1));
        assertThat(client.schedule(REMINDER.data(invoice)).data())
                .hasToString("{\"invoiceId\":9223372036854775807,\"total\":19.90,\"dueDate\":\"2057-03-01\"}");
        assertThat(application.bean(ObjectMapper.class).writeValueAsString(invoice)).contains("\"due_date\":[2057");
    }

    @ParameterizedTest
    @ValueSource(strings = {"order-42", "a b+c/d?e#f%41", "订单 42"})
    void aKeyNamesANotificationThroughItsLife(String key) {
        Notification made = client.schedule(REMINDER.key(key));
        assertThat(client.schedule(REMINDER.key(key)).id()).isEqualTo(made.id());
        assertThat(client.find(key)).contains(made);

        assertThat(client.put(key, REMINDER.title("Soon")).id()).isEqualTo(made.id());
        Notification moved = client.reschedule(key, at(LATER.plusSeconds(60)));
        assertThat(moved.triggerTime()).isEqualTo(LATER.plusSeconds(60));
        assertThat(moved.title()).isEqualTo("Soon");
        assertThat(client.cancel(key).status()).isEqualTo(Status.CANCELLED);
    }

    @Test
    void anIdNamesANotificationThroughItsLife() {
        UUID id = client.schedule(REMINDER).id();
        assertThat(client.reschedule(id, at(LATER.plusSeconds(1))).triggerTime()).isEqualTo(LATER.plusSeconds(1));
        client.cancel(id);
        assertThat(client.find(id).orElseThrow().reason()).isEqualTo("cancelled");
        assertThat(client.find(UUID.randomUUID())).isEmpty();
    }

    @Test
    void everyFieldOfARequestAndAnyRouteReachPunctual() {
        client.call("put", "/api/contacts/ann", Map.of("timeZone", "Europe/Paris"), JsonNode.class);
        client.call("PUT", "/api/templates/hello", Map.of("content", "Hello"), JsonNode.class);
        UUID id = client.schedule(at(LATER).channel("log").contact("ann").template("hello").group("spring")
                .expiresAfter(Duration.ofHours(2)).maxAttempts(5).retryDelays(Duration.ofSeconds(5))
                .field("priority", "low")).id();
        assertThat(client.call("GET", "/api/notifications/" + id, null, JsonNode.class).toString()).contains(
                "\"contact\":\"ann\"", "\"template\":\"hello\"", "\"group\":\"spring\"", "\"expiresAfter\":\"2h\"",
                "\"maxAttempts\":5", "\"retryDelays\":[\"5s\"]", "\"priority\":\"low\"", "Europe/Paris");
    }

    @Test
    void aRefusalHasItsCodeAndField() {
        assertThatExceptionOfType(PunctualException.class)
                .isThrownBy(() -> client.schedule(REMINDER.field("titel", "Soon")))
                .withMessageContaining("did you mean \"title\"")
                .extracting(PunctualException::status, PunctualException::code, PunctualException::field)
                .containsExactly(400, "invalid_field", "titel");
    }

    @Test
    void anUnknownListenerIsRefusedBeforeAnythingIsScheduled() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> client.put("typo", REMINDER.toListener("nobody")))
                .withMessageContaining("No @PunctualListener is named \"nobody\"");
        assertThat(client.find("typo")).isEmpty();
    }
}
