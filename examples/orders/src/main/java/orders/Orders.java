package orders;

import static punctual.spring.NotificationRequest.after;

import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.server.ResponseStatusException;
import punctual.spring.PunctualListener;
import punctual.spring.PunctualOutbox;

/** The life of an order. Its reminder and its timeout commit with it, or not at all. */
@Service
class Orders {

    private final JdbcClient jdbc;
    private final PunctualOutbox outbox;
    private final OrderProperties properties;

    Orders(JdbcClient jdbc, PunctualOutbox outbox, OrderProperties properties) {
        this.jdbc = jdbc;
        this.outbox = outbox;
        this.properties = properties;
    }

    record Timeout(long order) {}

    @Transactional
    Order place(String customer, String product) {
        Order order = jdbc.sql("INSERT INTO orders (customer, product) VALUES (?, ?) RETURNING *")
                .params(customer, product).query(Order.class).single();
        outbox.put("reminder-" + order.id(), after(properties.remindAfter())
                .channel(properties.reminderChannel()).to(customer)
                .title("Order " + order.id()).content("Your " + product + " is waiting for your payment."));
        outbox.put("timeout-" + order.id(), after(properties.expireAfter())
                .toListener("order-timeout").data(new Timeout(order.id())));

        // The stock's row is the contended one, so it is locked last.
        if (jdbc.sql("UPDATE stock SET available = available - 1 WHERE product = ? AND available > 0")
                .param(product).update() == 0) {
            throw new ResponseStatusException(HttpStatus.CONFLICT, "There is no " + product + " in stock.");
        }
        return order;
    }

    @Transactional
    Order pay(long id) {
        jdbc.sql("UPDATE orders SET status = 'paid' WHERE id = ? AND status = 'unpaid'").param(id).update();
        Order order = find(id);
        if (order.status().equals("expired")) {
            throw new ResponseStatusException(HttpStatus.CONFLICT, "Order " + id + " has expired.");
        }
        outbox.cancel("reminder-" + id);
        outbox.cancel("timeout-" + id);
        return order;
    }

    /** A webhook can come twice, or cross a payment, so the order's own row decides. */
    @PunctualListener("order-timeout")
    @Transactional
    void expire(Timeout timeout) {
        jdbc.sql("UPDATE orders SET status = 'expired' WHERE id = ? AND status = 'unpaid' RETURNING product")
                .param(timeout.order()).query(String.class).optional()
                .ifPresent(product -> jdbc.sql("UPDATE stock SET available = available + 1 WHERE product = ?")
                        .param(product).update());
    }

    Order find(long id) {
        return jdbc.sql("SELECT * FROM orders WHERE id = ?").param(id).query(Order.class).optional()
                .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND, "There is no order " + id + "."));
    }
}
