package punctual.spring;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;
import org.springframework.util.backoff.BackOffExecution;
import org.springframework.util.backoff.ExponentialBackOff;

/** Makes requests of punctual, and repeats those that meet a transient failure. */
final class HttpApi {

    /** A caller is better told at once than held for longer than this between two attempts. */
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);

    private final HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final URI url;
    private final String apiKey;
    private final Duration timeout;
    private final int maxAttempts;

    HttpApi(PunctualProperties properties) {
        Assert.state(StringUtils.hasText(properties.url()),
                "punctual.url is not set. Give it the address of punctual, such as http://127.0.0.1:8080");
        url = Urls.base("punctual.url", properties.url());
        apiKey = properties.apiKey() == null ? "" : properties.apiKey().strip();
        timeout = properties.timeout();
        maxAttempts = properties.maxAttempts();
        // The HTTP client's own refusal of such a header would quote the key.
        Assert.state(apiKey.matches("[ -~]*"), "punctual.api-key may hold only printable ASCII characters");
        Assert.state(timeout.toMillis() > 0, "punctual.timeout must be positive");
        Assert.state(maxAttempts > 0, "punctual.max-attempts must be at least 1");
    }

    /** Returns the waits between attempts at a punctual that is away. They never run out. */
    static BackOffExecution backoff() {
        ExponentialBackOff backoff = new ExponentialBackOff(250, 2);
        backoff.setMaxInterval(LONGEST_WAIT.toMillis());
        return backoff.start();
    }

    URI url() {
        return url;
    }

    <T> T call(String method, String path, Object body, Class<T> type) {
        return call(method, path, body, type, maxAttempts);
    }

    /** Makes one attempt, for a caller that repeats by itself or cannot wait. */
    JsonNode callOnce(String method, String path, Object body) {
        return call(method, path, body, JsonNode.class, 1);
    }

    private <T> T call(String method, String path, Object body, Class<T> type, int attempts) {
        JsonNode json = body == null ? null : Json.MAPPER.valueToTree(body);
        Repeatability repeatability = Repeatability.of(method, path, json);
        return send(request(method, path, json, repeatability), type, attempts, repeatability);
    }

    private HttpRequest request(String method, String path, JsonNode json, Repeatability repeatability) {
        // Anything else could change the host that is given the key.
        Assert.isTrue(path.startsWith("/"), () -> "A path must begin with a slash, and this does not: " + path);
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(url + path))
                .method(method, json == null ? BodyPublishers.noBody() : BodyPublishers.ofString(Json.write(json)))
                .header("Content-Type", "application/json");
        if (!apiKey.isEmpty()) {
            request.header("Authorization", "Bearer " + apiKey);
        }
        if (repeatability == Repeatability.SAFE_WITH_KEY) {
            request.header("Idempotency-Key", UUID.randomUUID().toString());
        }
        return request.build();
    }

    /** Every attempt sends the same request, so all have one Idempotency-Key. */
    private <T> T send(HttpRequest request, Class<T> type, int attempts, Repeatability repeatability) {
        BackOffExecution backoff = backoff();
        try {
            for (int attempt = 1;; attempt++) {
                long wait = backoff.nextBackOff();
                try {
                    HttpResponse<String> response = exchange(request);
                    wait = Math.max(wait, retryAfter(response).toMillis());
                    return read(response, type);
                } catch (PunctualException e) {
                    if (!repeatability.allowsRetryAfter(e) || attempt == attempts || wait > LONGEST_WAIT.toMillis()) {
                        throw e;
                    }
                }
                Thread.sleep(wait);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw failure(request, 0, PunctualException.INTERRUPTED, "the thread was interrupted", e);
        }
    }

    /** The limit is on the future, because a request's own does not cover the body of the answer. */
    private HttpResponse<String> exchange(HttpRequest request) throws InterruptedException {
        Future<HttpResponse<String>> answer = http.sendAsync(request, BodyHandlers.ofString());
        try {
            return answer.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            throw failure(request, 0, PunctualException.UNREACHABLE, e.getCause().toString(), e.getCause());
        } catch (TimeoutException e) {
            throw failure(request, 0, PunctualException.UNREACHABLE, "no answer in " + timeout.toMillis() + " ms", e);
        } finally {
            answer.cancel(true);
        }
    }

    private static Duration retryAfter(HttpResponse<String> response) {
        String seconds = response.headers().firstValue("Retry-After").orElse("");
        return seconds.matches("\\d{1,9}") ? Duration.ofSeconds(Long.parseLong(seconds)) : Duration.ZERO;
    }

    private static <T> T read(HttpResponse<String> response, Class<T> type) {
        int status = response.statusCode();
        try {
            if (status / 100 == 2) {
                return status == 204 ? null : Json.MAPPER.readValue(response.body(), type);
            }
            JsonNode problem = Json.MAPPER.readTree(response.body());
            if (problem.path("code").isTextual()) {
                String code = problem.get("code").asText();
                String message = describe(response.request(), code, problem.path("detail").asText());
                throw new PunctualException(status, code, problem.path("field").textValue(), message, null);
            }
        } catch (JsonProcessingException e) {
            throw badAnswer(response, e);
        }
        throw badAnswer(response, null);
    }

    private static PunctualException badAnswer(HttpResponse<String> response, Throwable cause) {
        String detail = "HTTP " + response.statusCode() + " with an unexpected body. Is punctual at punctual.url?";
        return failure(response.request(), response.statusCode(), PunctualException.BAD_ANSWER, detail, cause);
    }

    private static PunctualException failure(
            HttpRequest request, int status, String code, String detail, Throwable cause) {
        return new PunctualException(status, code, null, describe(request, code, detail), cause);
    }

    private static String describe(HttpRequest request, String code, String detail) {
        return "%s %s failed as %s: %s".formatted(request.method(), request.uri(), code, detail);
    }
}
