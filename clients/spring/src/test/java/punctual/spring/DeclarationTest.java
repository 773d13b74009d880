package punctual.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static punctual.spring.TestApplication.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.scheduling.support.CronExpression;
import punctual.spring.test.PunctualServer;

class DeclarationTest {

    private static final String BALANCER = "punctual.webhook.base-url=http://127.0.0.1:9/shop/";

    private static PunctualServer server;

    static class Spellings {

        @PunctualScheduled(cron = "${report.cron}", zone = "${report.zone:Europe/Berlin}")
        void report() {}

        @PunctualScheduled(key = "number", fixedRate = 3_600_000, timeout = "2h", maxAttempts = 1)
        void number() {}

        @PunctualScheduled(key = "unit", fixedRateString = "#{2 * 45}", timeUnit = TimeUnit.MINUTES)
        void unit() {}

        @PunctualScheduled(key = "days", fixedRateString = "2d")
        void days() {}

        @PunctualScheduled(key = "later", fixedDelayString = "PT15M", initialDelayString = "1h")
        void later() {}
    }

    static class Cron {

        @PunctualScheduled(key = "${key}", cron = "${cron}", zone = "Asia/Tokyo")
        void run() {}
    }

    static class Macros {

        static final Map<String, String> BY_KEY = Map.of(
                "midnight", "@midnight", "annually", "@annually", "weekly", "@weekly", "sunday", "0 0 9 ? * 0,7");

        @PunctualScheduled(key = "midnight", cron = "@midnight")
        void midnight() {}

        @PunctualScheduled(key = "annually", cron = "@annually")
        void annually() {}

        @PunctualScheduled(key = "weekly", cron = "@weekly")
        void weekly() {}

        @PunctualScheduled(key = "sunday", cron = "0 0 9 ? * 0,7")
        void sunday() {}
    }

    @BeforeAll
    static void start() {
        server = PunctualServer.start("time_zone = 'Pacific/Chatham'");
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Test
    void theSpellingsOfScheduledAreDeclaredAndARestartChangesNothing() {
        String[] properties = {BALANCER, "spring.application.name=shop", "report.cron=0 0 2 * * 1"};
        JsonNode before;
        try (TestApplication first = TestApplication.start(server.url(), Spellings.class, properties)) {
            assertThat(first.schedule("shop.Spellings.report")).asString().contains(
                    "\"cron\":\"0 0 2 * * 1\"", "\"dialect\":\"spring\"", "Europe/Berlin", "\"overlap\":\"skip\"",
                    "\"to\":\"http://127.0.0.1:9/shop/punctual/jobs/shop.Spellings.report\"");
            assertThat(first.schedule("number")).asString().contains(
                    "\"every\":\"1h\"", "\"overlap\":\"wait\"", "\"completeWithin\":\"2h30s\"", "\"maxAttempts\":1");
            assertThat(first.schedule("unit").get("every").asText()).isEqualTo("1h30m");
            assertThat(first.schedule("days").get("every").asText()).isEqualTo("48h");
            assertThat(first.schedule("later").get("fixedDelay").asText()).isEqualTo("15m");
            assertThat(nextTime(first, "later"))
                    .isBetween(Instant.now().plusSeconds(3000), Instant.now().plusSeconds(3601));

            String pause = "/api/schedules/" + first.schedule("unit").get("id").asText() + "/pause";
            first.client().call("POST", pause, null, JsonNode.class);
            before = first.client().call("GET", "/api/schedules", null, JsonNode.class);
        }
        try (TestApplication second = TestApplication.start(server.url(), Spellings.class, properties)) {
            assertThat(second.client().call("GET", "/api/schedules", null, JsonNode.class)).isEqualTo(before);
        }
    }

    @Test
    void anExpressionFiresWhenSpringWouldFireIt() {
        try (TestApplication application = TestApplication.start(server.url(), Macros.class, BALANCER)) {
            Macros.BY_KEY.forEach((key, cron) -> {
                ZonedDateTime made = Instant.parse(application.schedule(key).get("createTime").asText())
                        .atZone(ZoneId.systemDefault());
                assertThat(nextTime(application, key)).as(cron)
                        .isEqualTo(CronExpression.parse(cron).next(made).toInstant());
            });
        }
    }

    @Test
    void aNewExpressionReplacesTheOldAndADashDeletesTheSchedule() {
        JsonNode id;
        try (TestApplication first = startCron(server.url(), "changed", "0 0 1 * * *")) {
            id = first.schedule("changed").get("id");
        }
        try (TestApplication second = startCron(server.url(), "changed", "0 0 2 * * *")) {
            assertThat(second.schedule("changed").get("id")).isEqualTo(id);
            assertThat(second.schedule("changed").get("cron").asText()).isEqualTo("0 0 2 * * *");
            for (int start = 0; start < 2; start++) {
                startCron(server.url(), "changed", "-").close();
                assertThatException().isThrownBy(() -> second.schedule("changed")).withMessageContaining("not_found");
            }
        }
    }

    @Test
    void theStartGoesOnWhilePunctualIsAway() throws Exception {
        try (FaultyProxy proxy = new FaultyProxy(server.url())) {
            proxy.isAway = true;
            try (TestApplication application = startCron(proxy.url(), "patient", "0 0 1 * * *")) {
                await().until(() -> proxy.seen.size() >= 2);
                proxy.isAway = false;
                await().ignoreException(PunctualException.class).untilAsserted(
                        () -> assertThat(application.schedule("patient").get("status").asText()).isEqualTo("ACTIVE"));
            }
        }
    }

    @Test
    void whatPunctualRefusesStopsTheStart() {
        assertThatException().isThrownBy(() -> startCron(server.url(), "never", "0 0 0 31 6 *"))
                .havingCause().withMessageContainingAll("@PunctualScheduled on", "Cron.run", "invalid_field", "never");
    }

    private static TestApplication startCron(String url, String key, String cron) {
        return TestApplication.start(url, Cron.class, BALANCER, "key=" + key, "cron=" + cron);
    }

    private static Instant nextTime(TestApplication application, String key) {
        return Instant.parse(application.schedule(key).at("/nextTimes/0").asText());
    }
}
