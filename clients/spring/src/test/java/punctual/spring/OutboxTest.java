package punctual.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static punctual.spring.TestApplication.await;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.support.TransactionTemplate;
import punctual.spring.Notification.Status;
import punctual.spring.test.PunctualServer;

class OutboxTest {

    private static final NotificationRequest REMINDER =
            NotificationRequest.after(Duration.ofDays(1)).content("请付款 \"now\" \\ 🙂");

    @Test
    void rowsCommitWithTheTransactionOnPostgreSql() throws IOException {
        rowsCommitWithTheTransaction("TEST_DATABASE_URL");
    }

    @Test
    @EnabledIfEnvironmentVariable(named = "TEST_MYSQL_URL", matches = ".+")
    void rowsCommitWithTheTransactionOnMySql() throws IOException {
        rowsCommitWithTheTransaction("TEST_MYSQL_URL");
    }

    private static void rowsCommitWithTheTransaction(String variable) throws IOException {
        try (TestDatabase database = new TestDatabase(variable);
                PunctualServer server = PunctualServer.start(
                        "[sources.shop]\napp = 'default'\nurl = '" + database.url() + "'")) {
            withOutbox(database, server.url()).run(context -> {
                PunctualOutbox outbox = context.getBean(PunctualOutbox.class);
                PunctualClient client = context.getBean(PunctualClient.class);
                TransactionTemplate transaction = transactionOn(context.getBean(DataSource.class));

                transaction.executeWithoutResult(status -> {
                    outbox.put("rolled-back", REMINDER);
                    status.setRollbackOnly();
                });
                transaction.executeWithoutResult(status -> outbox.put("committed", REMINDER));
                assertThat(await().until(() -> client.find("committed"), Optional::isPresent).orElseThrow().content())
                        .isEqualTo("请付款 \"now\" \\ 🙂");
                assertThat(client.find("rolled-back")).isEmpty();

                transaction.executeWithoutResult(status -> outbox.cancel("committed"));
                await().until(() -> client.find("committed").orElseThrow().status() == Status.CANCELLED);
            });
        }
    }

    @Test
    void aRowNeedsAGoodKeyAndATransactionOnItsOwnDataSource() throws IOException {
        try (TestDatabase database = new TestDatabase("TEST_DATABASE_URL")) {
            withOutbox(database, "http://127.0.0.1:9").run(context -> {
                PunctualOutbox outbox = context.getBean(PunctualOutbox.class);
                assertThatExceptionOfType(IllegalTransactionStateException.class)
                        .isThrownBy(() -> outbox.put("order-1", REMINDER))
                        .withMessageContainingAll("order-1", "@Transactional");
                assertThatExceptionOfType(IllegalTransactionStateException.class).isThrownBy(() ->
                        transactionOn(database.dataSource()).executeWithoutResult(status -> outbox.cancel("order-1")));
                assertThatIllegalArgumentException().isThrownBy(() -> outbox.cancel("单".repeat(86)))
                        .withMessageContaining("255 bytes");
            });
        }
    }

    private static ApplicationContextRunner withOutbox(TestDatabase database, String url) {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class))
                .withBean(DataSource.class, database::dataSource)
                .withPropertyValues("punctual.url=" + url);
    }

    private static TransactionTemplate transactionOn(DataSource dataSource) {
        return new TransactionTemplate(new DataSourceTransactionManager(dataSource));
    }
}
