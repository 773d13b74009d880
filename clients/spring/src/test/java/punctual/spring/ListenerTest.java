package punctual.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static punctual.spring.NotificationRequest.now;
import static punctual.spring.TestApplication.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import punctual.spring.Notification.Status;
import punctual.spring.test.PunctualServer;

class ListenerTest {

    private static final String OTHER_SECRET = "whsec_c29tZSBvdGhlciBzZWNyZXQsIDMyIGJ5dGVzIGxvbmc=";
    private static final String BODY = "{\"id\": \"" + UUID.randomUUID() + "\", \"attempt\": 1}";
    private static final List<Webhook> WEBHOOKS = new CopyOnWriteArrayList<>();
    private static final List<Payment> PAYMENTS = new CopyOnWriteArrayList<>();

    private static PunctualServer server;
    private static TestApplication application;

    record Payment(String payer, BigDecimal amount, OffsetDateTime paidAt) {}

    static class Listeners {

        @PunctualListener("${names.paid:paid}")
        void paid(Payment payment, Webhook webhook) {
            PAYMENTS.add(payment);
            WEBHOOKS.add(webhook);
        }

        @PunctualListener("plain")
        private void plain(Webhook webhook) {
            WEBHOOKS.add(webhook);
        }

        @PunctualListener("fails-once")
        void failsOnce(Webhook webhook) throws Exception {
            WEBHOOKS.add(webhook);
            if (webhook.attempt() == 1) {
                throw new Exception("a private detail");
            }
        }

        @PunctualListener("rejects")
        void rejects() {
            throw new RejectWebhookException("no such order");
        }

        @PunctualScheduled(key = "job", fixedRateString = "365d")
        void job(Webhook webhook) {
            WEBHOOKS.add(webhook);
        }
    }

    @BeforeAll
    static void start() {
        server = PunctualServer.start("retry_delays = '50ms,50ms'");
        application = TestApplication.start(server.url(), Listeners.class);
    }

    @AfterAll
    static void stop() {
        application.close();
        server.close();
    }

    @BeforeEach
    void forget() {
        WEBHOOKS.clear();
        PAYMENTS.clear();
    }

    @Test
    void aListenerGetsTheDataAsItWasGiven() {
        Payment payment = new Payment("李 🙂", new BigDecimal("19.90"), OffsetDateTime.parse("2037-03-01T09:00+08:00"));
        UUID id = application.client().put("pay-1", now().toListener("paid").data(payment)).id();
        application.awaitStatus(id, Status.SENT);
        assertThat(PAYMENTS).containsExactly(payment);
        assertThat(WEBHOOKS).extracting(Webhook::id, Webhook::key).containsExactly(tuple(id, "pay-1"));
    }

    @Test
    void anExceptionMeansARetryWithTheSameId() {
        UUID id = send(application, "fails-once");
        application.awaitStatus(id, Status.SENT);
        assertThat(WEBHOOKS).extracting(Webhook::id, Webhook::attempt).containsExactly(tuple(id, 1), tuple(id, 2));
        assertThat(application.client().call("GET", "/api/notifications/" + id + "/attempts", null, JsonNode.class))
                .asString().contains("http_500", "java.lang.Exception").doesNotContain("a private detail");
    }

    @Test
    void aRejectionIsFinal() {
        Notification failed = application.awaitStatus(send(application, "rejects"), Status.FAILED);
        assertThat(failed.attempts()).isEqualTo(1);
        assertThat(failed.lastError().message()).contains("no such order");
    }

    @Test
    void aListenerIsNotCalledWithoutTheDataThatItTakes() {
        assertThat(application.awaitStatus(send(application, "paid"), Status.FAILED).attempts()).isEqualTo(3);
        assertThat(WEBHOOKS).isEmpty();
    }

    @Test
    void onlyAFreshSignatureOfTheVeryBodyIsAccepted() throws Exception {
        Instant now = Instant.now();
        assertThat(post("/listeners/plain", BODY)).isEqualTo(401);
        assertThat(post("/jobs/job", BODY)).isEqualTo(401);
        assertThat(post("/listeners/unknown", BODY)).isEqualTo(401);
        assertThat(post("/listeners/plain", BODY, signed(OTHER_SECRET, now, BODY))).isEqualTo(401);
        assertThat(post("/listeners/plain", BODY + " ", signed(secret(), now, BODY))).isEqualTo(401);
        assertThat(post("/listeners/plain", BODY, signed(secret(), now.minusSeconds(600), BODY))).isEqualTo(401);
        assertThat(post("/listeners/plain", BODY,
                "webhook-id", "1", "webhook-timestamp", "soon", "webhook-signature", ",")).isEqualTo(401);
        assertThat(post("/listeners/plain", "x".repeat((4 << 20) + 1))).isEqualTo(413);
        assertThat(WEBHOOKS).isEmpty();

        assertThat(post("/listeners/unknown", BODY, signed(secret(), now, BODY))).isEqualTo(404);
        assertThat(post("/listeners/plain", BODY, signed(secret(), now, BODY))).isEqualTo(200);
        assertThat(WEBHOOKS).hasSize(1);
    }

    @Test
    void aJobRunsOnlyForItsOwnFiringAndOnceForEachAttempt() throws Exception {
        assertThat(post("/jobs/job", BODY, signed(secret(), Instant.now(), BODY))).isEqualTo(400);
        application.awaitStatus(application.fire("job"), Status.SENT);

        String repeat = Json.write(WEBHOOKS.get(0));
        assertThat(post("/jobs/job", repeat, signed(secret(), Instant.now(), repeat))).isEqualTo(202);
        UUID next = application.fire("job");
        application.awaitStatus(next, Status.SENT);
        assertThat(WEBHOOKS).extracting(Webhook::id).containsExactly(WEBHOOKS.get(0).id(), next);
    }

    @Test
    void aRotatedSecretIsFollowed() {
        application.awaitStatus(send(application, "plain"), Status.SENT);
        application.client().call("POST", "/api/app/rotate-secret", null, JsonNode.class);
        await().until(() -> post("/listeners/plain", BODY, signed(secret(), Instant.now(), BODY)) == 200);
        assertThat(WEBHOOKS).hasSize(2);
    }

    @Test
    void aWebhookIsRetriedWhileTheSecretCannotBeRead() throws Exception {
        try (FaultyProxy proxy = new FaultyProxy(server.url());
                TestApplication cutOff = TestApplication.start(proxy.url(), OnlyListener.class)) {
            proxy.isAway = true;
            UUID id = application.client().schedule(now().to(cutOff.url() + "/punctual/listeners/only")
                    .content("Hello").maxAttempts(1000).retryDelays(Duration.ofMillis(200))).id();
            await().until(() -> application.client().find(id).orElseThrow().lastError(),
                    error -> error != null && error.code().equals("http_503"));
            assertThat(WEBHOOKS).isEmpty();
            proxy.isAway = false;
            application.awaitStatus(id, Status.SENT);
        }
    }

    @Test
    void aConfiguredSecretAndPathAreUsed() {
        String[] paths = {"server.servlet.context-path=/shop", "punctual.webhook.path=/hooks/in"};
        try (TestApplication right = TestApplication.start(
                server.url(), OnlyListener.class, "punctual.webhook.secret=" + secret(), paths[0], paths[1]);
                TestApplication wrong = TestApplication.start(
                        server.url(), OnlyListener.class, "punctual.webhook.secret=" + OTHER_SECRET)) {
            assertThat(right.awaitStatus(send(right, "only"), Status.SENT).to())
                    .isEqualTo(right.url() + "/shop/hooks/in/listeners/only");
            assertThat(wrong.awaitStatus(send(wrong, "only"), Status.FAILED).lastError().code()).isEqualTo("http_401");
        }
    }

    static class OnlyListener {

        @PunctualListener("only")
        void only(Webhook webhook) {
            WEBHOOKS.add(webhook);
        }
    }

    private static UUID send(TestApplication from, String listener) {
        return from.client().schedule(now().toListener(listener).content("Hello")).id();
    }

    private static String secret() {
        return application.client().call("GET", "/api/app", null, JsonNode.class).get("webhookSecret").asText();
    }

    private static String[] signed(String secret, Instant time, String body) throws Exception {
        String signature = new com.standardwebhooks.Webhook(secret).sign("1", time.getEpochSecond(), body);
        return new String[] {
            "webhook-id", "1", "webhook-timestamp", "" + time.getEpochSecond(), "webhook-signature", signature};
    }

    private static int post(String path, String body, String... headers) throws Exception {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(application.url() + "/punctual" + path))
                .POST(BodyPublishers.ofString(body));
        if (headers.length > 0) {
            request.headers(headers);
        }
        return HttpClient.newHttpClient().send(request.build(), BodyHandlers.discarding()).statusCode();
    }
}
