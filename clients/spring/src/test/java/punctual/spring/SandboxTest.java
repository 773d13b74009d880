package punctual.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import punctual.spring.test.PunctualSandbox;
import punctual.spring.test.PunctualSandbox.Sent;

class SandboxTest {

    static class Daily {

        final List<Integer> attempts = new CopyOnWriteArrayList<>();

        @PunctualScheduled(fixedRateString = "1d")
        void run(Webhook webhook) {
            attempts.add(webhook.attempt());
            if (attempts.size() == 1) {
                throw new IllegalStateException("The first run fails.");
            }
        }
    }

    @Test
    void daysOfJobsAndNotificationsPassInOneCall() {
        try (PunctualSandbox sandbox = PunctualSandbox.start();
                TestApplication application =
                        TestApplication.start(sandbox.url(), Daily.class, "punctual.jobs.synchronous=true")) {
            Instant start = sandbox.now();
            Instant due = start.plus(Duration.ofHours(2));
            application.client().schedule(NotificationRequest.at(due).content("Renew"));

            sandbox.advanceTo(due.minusSeconds(1));
            assertThat(sandbox.sent()).isEmpty();
            assertThat(sandbox.advance(Duration.ofSeconds(1))).isEqualTo(due);
            assertThat(sandbox.sent()).extracting(Sent::content, Sent::sentTime).containsExactly(tuple("Renew", due));
            sandbox.clearSent();
            assertThat(sandbox.sent()).isEmpty();

            sandbox.advance(Duration.ofDays(3));
            assertThat(application.bean(Daily.class).attempts).containsExactly(1, 2, 1, 1);
            JsonNode schedules = application.client().call("GET", "/api/schedules", null, JsonNode.class);
            assertThat(schedules.at("/items/0/timeout").asText()).isEqualTo("10m");
            assertThatIllegalStateException().isThrownBy(() -> sandbox.advanceTo(start))
                    .withMessageContaining("The sandbox refused");
        }
    }

    @Test
    void aStartThatFailsQuotesPunctual() {
        assertThatIllegalStateException().isThrownBy(() -> PunctualSandbox.start("retry_delay = '5s'"))
                .withMessageContaining("retry_delay");
    }
}
