package punctual.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import javax.sql.DataSource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** A new PostgreSQL or MySQL database with the outbox that punctual prints. Closing it drops it. */
final class TestDatabase implements AutoCloseable {

    private final String name = "starter_" + UUID.randomUUID().toString().replace("-", "");
    private final URI server;
    private final boolean isMySql;

    TestDatabase(String variable) throws IOException {
        assertThat(System.getenv(variable)).as(variable + ", the URL of a user who may create databases").isNotBlank();
        server = URI.create(System.getenv(variable));
        isMySql = server.getScheme().equals("mysql");
        byte[] schema = outboxSchema();
        new JdbcTemplate(dataSource(server.getPath())).execute("CREATE DATABASE " + name);
        new ResourceDatabasePopulator(new ByteArrayResource(schema)).execute(dataSource());
    }

    /** Returns the URL as punctual takes it. */
    String url() {
        return server.getScheme() + "://" + server.getRawAuthority() + "/" + name;
    }

    DataSource dataSource() {
        return dataSource("/" + name);
    }

    private DataSource dataSource(String path) {
        String[] login = (server.getUserInfo() + ":").split(":", -1);
        String address = server.getHost() + (server.getPort() < 0 ? "" : ":" + server.getPort());
        String url = (isMySql ? "jdbc:mysql://" : "jdbc:postgresql://") + address + (path.isEmpty() ? "/" : path);
        return new DriverManagerDataSource(url, login[0], login[1]);
    }

    private byte[] outboxSchema() throws IOException {
        String program = System.getenv().getOrDefault("PUNCTUAL_BIN", "punctual");
        ProcessBuilder command = new ProcessBuilder(program, "outbox", "schema", isMySql ? "mysql" : "postgres");
        command.environment().keySet().removeIf(variable -> variable.startsWith("PUNCTUAL_"));
        byte[] schema = command.redirectErrorStream(true).start().getInputStream().readAllBytes();
        assertThat(new String(schema, StandardCharsets.UTF_8)).contains("CREATE TABLE punctual_outbox");
        return schema;
    }

    @Override
    public void close() {
        new JdbcTemplate(dataSource(server.getPath())).execute("DROP DATABASE " + name + (isMySql ? "" : " (FORCE)"));
    }
}
