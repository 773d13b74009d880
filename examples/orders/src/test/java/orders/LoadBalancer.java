package orders;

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
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** Gives the requests for each path to its backends in turn, and answers 503 while it has none. */
final class LoadBalancer implements AutoCloseable {

    private final HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<String> backends = new CopyOnWriteArrayList<>();
    private final Map<String, AtomicInteger> turns = new ConcurrentHashMap<>();
    private final Set<String> acceptors = ConcurrentHashMap.newKeySet();
    private final HttpServer server;

    LoadBalancer() throws IOException {
        server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", this::forward);
        server.setExecutor(threads);
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    void add(String backend) {
        backends.add(backend);
    }

    /** Returns the backends that have answered 202, which is how an instance takes on a job. */
    Set<String> acceptors() {
        return acceptors;
    }

    private void forward(HttpExchange exchange) throws IOException {
        try (exchange) {
            if (backends.isEmpty()) {
                exchange.sendResponseHeaders(503, -1);
                return;
            }
            AtomicInteger turn = turns.computeIfAbsent(exchange.getRequestURI().getPath(), path -> new AtomicInteger());
            String backend = backends.get(turn.getAndIncrement() % backends.size());
            HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(backend + exchange.getRequestURI())).method(
                    exchange.getRequestMethod(), BodyPublishers.ofByteArray(exchange.getRequestBody().readAllBytes()));
            exchange.getRequestHeaders().forEach((name, values) -> {
                if (name.matches("(?i)content-type|idempotency-key|webhook-.*")) {
                    request.header(name, values.get(0));
                }
            });
            HttpResponse<byte[]> response = http.sendAsync(request.build(), BodyHandlers.ofByteArray()).join();
            if (response.statusCode() == 202) {
                acceptors.add(backend);
            }
            response.headers().firstValue("Content-Type")
                    .ifPresent(type -> exchange.getResponseHeaders().add("Content-Type", type));
            exchange.sendResponseHeaders(response.statusCode(), 0);
            exchange.getResponseBody().write(response.body());
        }
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
