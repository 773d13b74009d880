package punctual.spring;

import com.standardwebhooks.Webhook;
import com.standardwebhooks.exceptions.EmptyWebhookSecretException;
import com.standardwebhooks.exceptions.WebhookVerificationException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.springframework.util.StringUtils;

/** Checks signatures against the configured secret, or else against the one that punctual has for this app. */
final class WebhookVerifier {

    static final List<String> HEADERS = List.of("webhook-id", "webhook-timestamp", "webhook-signature");

    /** Anyone can send a wrong signature, so that must not become a way to flood punctual. */
    private static final Duration BETWEEN_FETCHES = Duration.ofSeconds(1);

    private final HttpApi api;
    private final boolean isConfigured;
    private final Lock fetching = new ReentrantLock();
    private volatile Webhook secret;
    private long nextFetch = System.nanoTime();
    private PunctualException fetchFailure;

    WebhookVerifier(String configuredSecret, HttpApi api) {
        this.api = api;
        this.isConfigured = StringUtils.hasText(configuredSecret);
        this.secret = isConfigured ? parse(configuredSecret.strip(), "punctual.webhook.secret") : null;
    }

    /** Throws a {@link PunctualException} if it cannot tell, because the secret could not be read. */
    void verify(String body, Map<String, List<String>> headers) throws WebhookVerificationException {
        if (!headers.keySet().containsAll(HEADERS)) {
            throw new WebhookVerificationException("it is not signed");
        }
        if (matches(body, headers)) {
            return;
        }
        if (!isConfigured) {
            // The secret has not been read yet, or it may have been rotated since.
            fetch();
        }
        secret.verify(body, headers);
    }

    private boolean matches(String body, Map<String, List<String>> headers) {
        if (secret == null) {
            return false;
        }
        try {
            secret.verify(body, headers);
            return true;
        } catch (WebhookVerificationException e) {
            return false;
        }
    }

    private void fetch() {
        fetching.lock();
        try {
            if (System.nanoTime() - nextFetch >= 0) {
                try {
                    String answer = api.callOnce("GET", "/api/app", null).path("webhookSecret").asText();
                    secret = parse(answer, "The webhookSecret of GET /api/app");
                    fetchFailure = null;
                } catch (PunctualException e) {
                    fetchFailure = e;
                }
                nextFetch = System.nanoTime() + BETWEEN_FETCHES.toNanos();
            }
            if (fetchFailure != null) {
                throw fetchFailure;
            }
        } finally {
            fetching.unlock();
        }
    }

    private static Webhook parse(String secret, String source) {
        try {
            return new Webhook(secret);
        } catch (EmptyWebhookSecretException | IllegalArgumentException e) {
            // The cause is left out, because it names a character of the secret.
            throw new IllegalStateException(source + " must be whsec_ followed by base64");
        }
    }
}
