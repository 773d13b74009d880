package punctual.spring.test;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.util.FileSystemUtils;

/**
 * A throwaway punctual for a test, with the real clock. It listens on a free loopback port, may send webhooks to
 * 127.0.0.1, and keeps its data in a temporary folder.
 *
 * <p>The program is the one that the variable {@code PUNCTUAL_BIN} names, or else {@code punctual} on the path.
 */
public final class PunctualServer implements AutoCloseable {

    private static final Log LOG = LogFactory.getLog(PunctualServer.class);
    private static final Pattern ADDRESS = Pattern.compile("^\\s*address\\s+(http://\\S+)");

    private final Path folder;
    private final Process process;
    private final Thread shutdownHook = new Thread(this::stop);
    private final CompletableFuture<String> url = new CompletableFuture<>();

    private PunctualServer(Path folder, Process process) {
        this.folder = folder;
        this.process = process;
    }

    /** Starts one, and waits until it is ready. The settings are the text of its {@code punctual.toml}. */
    public static PunctualServer start(String settings) {
        return start(settings, List.of());
    }

    static PunctualServer start(String settings, List<String> flags) {
        PunctualServer server = launch(settings, flags);
        Runtime.getRuntime().addShutdownHook(server.shutdownHook);
        Thread reader = new Thread(server::readOutput, "punctual-output");
        reader.setDaemon(true);
        reader.start();
        try {
            server.url.orTimeout(1, TimeUnit.MINUTES).join();
            return server;
        } catch (CompletionException e) {
            server.close();
            throw new IllegalStateException("punctual did not start: " + e.getCause(), e.getCause());
        }
    }

    private static PunctualServer launch(String settings, List<String> flags) {
        String program = System.getenv().getOrDefault("PUNCTUAL_BIN", "punctual");
        // The process has another working folder, in which a relative path would name nothing.
        String absolute = program.contains("/") ? Path.of(program).toAbsolutePath().toString() : program;
        List<String> command = new ArrayList<>(
                List.of(absolute, "serve", "--listen", "127.0.0.1:0", "--webhook-allow", "127.0.0.1"));
        command.addAll(flags);
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        // The caller's variables could point it at a real database, and one that it does not know stops it.
        builder.environment().keySet().removeIf(name -> name.startsWith("PUNCTUAL_"));
        Path folder = null;
        try {
            folder = Files.createTempDirectory("punctual");
            Files.writeString(folder.resolve("punctual.toml"), settings);
            return new PunctualServer(folder, builder.directory(folder.toFile()).start());
        } catch (IOException e) {
            FileSystemUtils.deleteRecursively(folder == null ? null : folder.toFile());
            throw new UncheckedIOException("Cannot run " + program + ". Set PUNCTUAL_BIN to punctual's path", e);
        }
    }

    /** Returns its address, for {@code punctual.url}. */
    public String url() {
        return url.join();
    }

    private void readOutput() {
        StringBuilder beforeReady = new StringBuilder();
        try (BufferedReader output = process.inputReader(StandardCharsets.UTF_8)) {
            for (String line = output.readLine(); line != null; line = output.readLine()) {
                Matcher address = ADDRESS.matcher(line);
                if (url.isDone()) {
                    LOG.info(line);
                } else if (address.find()) {
                    url.complete(address.group(1));
                } else {
                    beforeReady.append(line).append('\n');
                }
            }
            url.completeExceptionally(new IOException("it ended, and said: " + beforeReady));
        } catch (IOException e) {
            url.completeExceptionally(e);
        }
    }

    /** Stops it, and deletes its data. That also happens when the JVM exits. */
    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(shutdownHook);
        stop();
    }

    private void stop() {
        // A process that is asked to stop can remove its own temporary files.
        process.toHandle().destroy();
        process.onExit().completeOnTimeout(process, 5, TimeUnit.SECONDS).join();
        process.destroyForcibly().onExit().join();
        FileSystemUtils.deleteRecursively(folder.toFile());
    }
}
