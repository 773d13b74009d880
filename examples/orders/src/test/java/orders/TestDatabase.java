package orders;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** A new database with the service's tables and the outbox. Closing it drops it. */
final class TestDatabase implements AutoCloseable {

    private final String name = "orders_" + UUID.randomUUID().toString().replace("-", "");
    private final URI server;
    private final String[] login;

    TestDatabase() throws IOException {
        String url = System.getenv("TEST_DATABASE_URL");
        assertThat(url).as("TEST_DATABASE_URL, the URL of a PostgreSQL user who may create databases").isNotBlank();
        server = URI.create(url);
        login = (server.getUserInfo() + ":").split(":", -1);
        String schema = Files.readString(Path.of("schema.sql")) + outboxSchema();
        new JdbcTemplate(dataSource(server.getPath())).execute("CREATE DATABASE " + name);
        new JdbcTemplate(dataSource()).execute(schema);
    }

    /** Returns the lines of {@code punctual.toml} that relay this database's outbox. */
    String punctualSettings() {
        return "[sources.orders]\napp = 'default'\nurl = 'postgres://%s/%s'".formatted(server.getRawAuthority(), name);
    }

    Map<String, String> springProperties() {
        return Map.of("spring.datasource.url", jdbcUrl("/" + name),
                "spring.datasource.username", login[0], "spring.datasource.password", login[1]);
    }

    DataSource dataSource() {
        return dataSource("/" + name);
    }

    private DataSource dataSource(String path) {
        return new DriverManagerDataSource(jdbcUrl(path), login[0], login[1]);
    }

    private String jdbcUrl(String path) {
        return "jdbc:postgresql://" + server.getHost() + ":" + (server.getPort() < 0 ? 5432 : server.getPort())
                + (path.isEmpty() ? "/" : path);
    }

    private static String outboxSchema() throws IOException {
        String program = System.getenv().getOrDefault("PUNCTUAL_BIN", "punctual");
        ProcessBuilder command = new ProcessBuilder(program, "outbox", "schema", "postgres").redirectErrorStream(true);
        command.environment().keySet().removeIf(variable -> variable.startsWith("PUNCTUAL_"));
        String schema = new String(command.start().getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(schema).contains("CREATE TABLE punctual_outbox");
        return schema;
    }

    @Override
    public void close() {
        new JdbcTemplate(dataSource(server.getPath())).execute("DROP DATABASE " + name + " (FORCE)");
    }
}
