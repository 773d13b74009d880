package orders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;
import punctual.spring.test.PunctualServer;

/**
 * Two processes of the service behind a load balancer, with punctual on the real clock. punctual starts last, after
 * the orders. So no payment races its reminder, and the instances have to cope with punctual being away.
 */
class TwoInstancesTest {

    private static final Deque<AutoCloseable> STARTED = new ArrayDeque<>();

    private static TestDatabase database;
    private static LoadBalancer balancer;
    private static RestClient shop;
    private static RestClient punctual;
    private static Order paid;
    private static Order unpaid;

    @BeforeAll
    static void takeOrdersAndThenStartPunctual() throws IOException {
        database = closeLater(new TestDatabase());
        balancer = closeLater(new LoadBalancer());
        LoadBalancer punctualAddress = closeLater(new LoadBalancer());

        Map<String, String> properties = new HashMap<>(database.springProperties());
        properties.putAll(Map.of("punctual.url", punctualAddress.url(), "punctual.webhook.base-url", balancer.url(),
                "orders.remind-after", "1s", "orders.expire-after", "2s", "orders.report-cron", "* * * * * *"));
        Instance first = closeLater(new Instance("first", properties));
        Instance second = closeLater(new Instance("second", properties));
        balancer.add(first.url());
        balancer.add(second.url());

        shop = RestClient.create(balancer.url());
        assertThatExceptionOfType(HttpClientErrorException.Conflict.class)
                .isThrownBy(() -> place("rolled-back@example.com", "teapot"));
        paid = place("paid@example.com", "tea");
        shop.post().uri("/orders/{id}/payment", paid.id()).retrieve().toBodilessEntity();
        unpaid = place("unpaid@example.com", "tea");

        PunctualServer server = closeLater(PunctualServer.start(database.punctualSettings()));
        punctualAddress.add(server.url());
        punctual = RestClient.create(server.url());

        // This is the last of all the orders' timers, so whatever else was going to be sent is due by then.
        await().until(() -> statusOf(unpaid).equals("expired"));
    }

    @AfterAll
    static void stop() throws Exception {
        while (!STARTED.isEmpty()) {
            STARTED.pop().close();
        }
    }

    @Test
    void aRolledBackOrderSendsNothing() {
        assertThat(notifications("to=rolled-back@example.com")).isEmpty();
        assertThat(notifications("to=" + balancer.url() + "/punctual/listeners/order-timeout").findValuesAsText("key"))
                .containsExactlyInAnyOrder("timeout-" + paid.id(), "timeout-" + unpaid.id());
        assertThat(count("punctual_outbox")).isZero();
    }

    @Test
    void aPaidOrderIsNotReminded() {
        assertThat(notifications("to=paid@example.com").findValuesAsText("status")).containsExactly("CANCELLED");
        assertThat(statusOf(paid)).isEqualTo("paid");
    }

    @Test
    void anUnpaidOrderIsRemindedOnce() {
        await().untilAsserted(() -> assertThat(notifications("to=unpaid@example.com").findValuesAsText("status"))
                .containsExactly("SENT"));
    }

    @Test
    void aSlowJobNeverOverlapsItself() throws SQLException {
        try (Connection connection = database.dataSource().getConnection();
                Statement statement = connection.createStatement()) {
            // The report reads this table, so its run lasts for as long as the lock is held.
            connection.setAutoCommit(false);
            statement.execute("LOCK TABLE orders");
            await().until(() -> count("sales_reports WHERE end_time IS NULL") > 0);
            long skipped = skippedFirings();
            await().until(() -> skippedFirings() >= skipped + 3);
            assertThat(count("sales_reports WHERE end_time IS NULL")).isEqualTo(1);
        }
        long begun = count("sales_reports");
        await().until(() -> count("sales_reports WHERE end_time IS NOT NULL") > begun);
        await().until(() -> balancer.acceptors().size() == 2);
        assertThat(count("sales_reports a JOIN sales_reports b"
                + " ON a.id < b.id AND b.start_time < coalesce(a.end_time, 'infinity')")).isZero();
        assertThat(punctual.get().uri("/api/schedules").retrieve().body(JsonNode.class).get("items")).hasSize(1);
    }

    private static Order place(String customer, String product) {
        return shop.post().uri("/orders").body(Map.of("customer", customer, "product", product))
                .retrieve().body(Order.class);
    }

    private static String statusOf(Order order) {
        return shop.get().uri("/orders/{id}", order.id()).retrieve().body(Order.class).status();
    }

    private static JsonNode notifications(String filter) {
        return punctual.get().uri("/api/notifications?limit=1000&" + filter)
                .retrieve().body(JsonNode.class).get("items");
    }

    private static long skippedFirings() {
        return notifications("status=CANCELLED").findValuesAsText("reason").stream().filter("overlap"::equals).count();
    }

    private static long count(String rows) {
        return JdbcClient.create(database.dataSource()).sql("SELECT count(*) FROM " + rows).query(Long.class).single();
    }

    private static ConditionFactory await() {
        return Awaitility.await().atMost(Duration.ofMinutes(1));
    }

    private static <T extends AutoCloseable> T closeLater(T resource) {
        STARTED.push(resource);
        return resource;
    }
}
