package orders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import punctual.spring.test.PunctualSandbox;
import punctual.spring.test.PunctualSandbox.Sent;

/** The service with its real delays, which the sandbox's clock passes at once. */
@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
@DirtiesContext
class OrdersTest {

    private static TestDatabase database;
    private static PunctualSandbox sandbox;

    @Autowired
    private Orders orders;

    @Autowired
    private JdbcClient jdbc;

    @BeforeAll
    static void start() throws IOException {
        database = new TestDatabase();
        sandbox = PunctualSandbox.start(database.punctualSettings());
    }

    @DynamicPropertySource
    static void connect(DynamicPropertyRegistry properties) {
        sandbox.register(properties);
        database.springProperties().forEach((name, value) -> properties.add(name, () -> value));
    }

    @AfterAll
    static void stop() {
        sandbox.close();
        database.close();
    }

    @Test
    void anUnpaidOrderIsRemindedAndThenExpires() {
        long inStock = teaInStock();
        long id = orders.place("ann@example.com", "tea").id();

        sandbox.advance(Duration.ofMinutes(14));
        assertThat(sentTo("ann@example.com")).isEmpty();
        sandbox.advance(Duration.ofMinutes(2));
        assertThat(sentTo("ann@example.com")).containsExactly("Your tea is waiting for your payment.");
        assertThat(orders.find(id).status()).isEqualTo("unpaid");

        sandbox.advance(Duration.ofMinutes(15));
        assertThat(orders.find(id).status()).isEqualTo("expired");
        assertThat(teaInStock()).isEqualTo(inStock);
        assertThatException().isThrownBy(() -> orders.pay(id)).withMessageContaining("has expired");
    }

    @Test
    void aPaidOrderIsLeftAlone() {
        long id = orders.place("bob@example.com", "tea").id();
        sandbox.advance(Duration.ofMinutes(10));
        orders.pay(id);
        sandbox.advance(Duration.ofHours(1));
        assertThat(sentTo("bob@example.com")).isEmpty();
        assertThat(orders.find(id).status()).isEqualTo("paid");
    }

    @Test
    void aTimeoutThatComesTwiceReturnsTheStockOnce() {
        long inStock = teaInStock();
        Orders.Timeout timeout = new Orders.Timeout(orders.place("cat@example.com", "tea").id());
        orders.expire(timeout);
        sandbox.advance(Duration.ofHours(1));
        assertThat(teaInStock()).isEqualTo(inStock);
    }

    @Test
    void aWeekHasSevenReports() {
        long before = number("SELECT count(end_time) FROM sales_reports");
        sandbox.advance(Duration.ofDays(7));
        assertThat(number("SELECT count(end_time) FROM sales_reports")).isEqualTo(before + 7);
    }

    private static List<String> sentTo(String customer) {
        return sandbox.sent().stream().filter(sent -> customer.equals(sent.to())).map(Sent::content).toList();
    }

    private long teaInStock() {
        return number("SELECT available FROM stock WHERE product = 'tea'");
    }

    private long number(String query) {
        return jdbc.sql(query).query(Long.class).single();
    }
}
