package orders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The service in a JVM of its own, on a free port. Its log is kept in the build's folder. */
final class Instance implements AutoCloseable {

    private static final Pattern STARTED = Pattern.compile("(?s)Tomcat started on port (\\d+).*Started Orders");

    private final Path log;
    private final Process process;

    Instance(String name, Map<String, String> properties) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-XX:TieredStopAtLevel=1",
                "-cp", System.getProperty("java.class.path"), OrdersApplication.class.getName(), "--server.port=0"));
        properties.forEach((property, value) -> command.add("--" + property + "=" + value));
        log = Path.of("target", name + ".log");
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
        builder.environment().keySet().removeIf(variable -> variable.startsWith("PUNCTUAL_"));
        process = builder.start();
    }

    /** Waits until it has started. */
    String url() throws IOException {
        await().atMost(Duration.ofMinutes(2)).until(() -> !process.isAlive() || started().find());
        Matcher started = started();
        assertThat(started.find()).as("The instance has started; see %s", log).isTrue();
        return "http://127.0.0.1:" + started.group(1);
    }

    private Matcher started() throws IOException {
        return STARTED.matcher(Files.readString(log));
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
