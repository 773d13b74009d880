package punctual.spring;

import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import javax.sql.DataSource;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.Assert;

/**
 * Schedules and cancels by writing to the table {@code punctual_outbox} in the current transaction, on PostgreSQL or
 * MySQL. The row commits with the application's other changes or not at all.
 *
 * <p>Call it after the change that it tells of, and with JPA after a flush. The lock on the changed row then keeps
 * the outbox rows of one key in order.
 */
public class PunctualOutbox {

    private static final String INSERT = "INSERT INTO punctual_outbox (operation, name, body) VALUES (?, ?, ?)";
    private static final int MAX_KEY_BYTES = 255;

    private final JdbcTemplate jdbc;
    private final WebhookUrls urls;

    PunctualOutbox(DataSource dataSource, WebhookUrls urls) {
        this.jdbc = new JdbcTemplate(dataSource);
        this.urls = urls;
    }

    /** Schedules a notification under a key, or replaces the one that waits under it. */
    public void put(String key, NotificationRequest request) {
        insert("put", key, Json.write(request.toJson(urls::ofListener)));
    }

    /** Cancels the notification under a key. It is no error if there is none, or if it has been sent. */
    public void cancel(String key) {
        insert("cancel", key, null);
    }

    private void insert(String operation, String key, String body) {
        // punctual would refuse such a row only after the commit, when the caller can no longer be told.
        Assert.isTrue(key != null && key.matches(".+") && key.getBytes(StandardCharsets.UTF_8).length <= MAX_KEY_BYTES,
                "A key must be one line of 1 to 255 bytes");
        if (!isInTransaction()) {
            throw new IllegalTransactionStateException(("The outbox's %s of \"%s\" needs a transaction on the primary"
                    + " DataSource. Call it from a @Transactional method, or use PunctualClient")
                    .formatted(operation, key));
        }
        jdbc.update(INSERT, operation, key, body);
    }

    /** A transaction on another database leaves this one's connection in auto-commit mode. */
    private boolean isInTransaction() {
        ConnectionCallback<Boolean> autoCommit = Connection::getAutoCommit;
        return TransactionSynchronizationManager.isActualTransactionActive()
                && Boolean.FALSE.equals(jdbc.execute(autoCommit));
    }
}
