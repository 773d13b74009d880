package punctual.spring;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;

/** Stands between the starter and punctual, and spoils the requests that a test tells it to. */
final class FaultyProxy implements AutoCloseable {

    enum Fault { LOSE_ANSWER, HANG, BAD_GATEWAY, THROTTLE_FOR_AN_HOUR }

    record Seen(String path, String idempotencyKey) {}

    final Queue<Fault> faults = new ConcurrentLinkedQueue<>();
    final List<Seen> seen = new CopyOnWriteArrayList<>();

    /** While this is set, every connection is dropped and nothing reaches punctual. */
    volatile boolean isAway;

    private final HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final HttpServer server;
    private final String target;

    FaultyProxy(String target) throws IOException {
        this.target = target;
        server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", this::handle);
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    private void handle(HttpExchange exchange) throws IOException {
        boolean wasAway = isAway;
        String key = exchange.getRequestHeaders().getFirst("Idempotency-Key");
        seen.add(new Seen(exchange.getRequestURI().getPath(), key));
        Fault fault = faults.poll();
        if (wasAway) {
            exchange.close();
        } else if (fault == Fault.BAD_GATEWAY) {
            answer(exchange, 502, "<html>Bad Gateway</html>");
        } else if (fault == Fault.THROTTLE_FOR_AN_HOUR) {
            exchange.getResponseHeaders().add("Retry-After", "3600");
            answer(exchange, 429, "{\"code\": \"rate_limited\", \"detail\": \"wait\"}");
        } else if (fault == Fault.LOSE_ANSWER) {
            forward(exchange, key);
            exchange.close();
        } else if (fault != Fault.HANG) {
            HttpResponse<String> response = forward(exchange, key);
            answer(exchange, response.statusCode(), response.body());
        }
    }

    private HttpResponse<String> forward(HttpExchange exchange, String key) throws IOException {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(target + exchange.getRequestURI()))
                .method(exchange.getRequestMethod(),
                        BodyPublishers.ofByteArray(exchange.getRequestBody().readAllBytes()));
        if (key != null) {
            request.header("Idempotency-Key", key);
        }
        return http.sendAsync(request.build(), BodyHandlers.ofString()).join();
    }

    private static void answer(HttpExchange exchange, int status, String body) throws IOException {
        byte[] bytes = body.getBytes(StandardCharsets.UTF_8);
        exchange.sendResponseHeaders(status, bytes.length);
        exchange.getResponseBody().write(bytes);
        exchange.close();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
