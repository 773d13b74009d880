package punctual.spring;

import java.util.Locale;
import java.util.Optional;
import java.util.UUID;

/**
 * Schedules, reads and cancels notifications through punctual's HTTP API.
 *
 * <p>A call is repeated while punctual is away or busy, with one Idempotency-Key, so it takes effect once. One that
 * takes no such key, as a PATCH, is repeated only if punctual has surely done nothing. A call that fails throws a
 * {@link PunctualException}. Calls take no part in a transaction; {@link PunctualOutbox} does.
 */
public class PunctualClient {

    private static final String NOTIFICATIONS = "/api/notifications";

    private final HttpApi api;
    private final WebhookUrls urls;

    PunctualClient(HttpApi api, WebhookUrls urls) {
        this.api = api;
        this.urls = urls;
    }

    /** Schedules a notification. One without a key is given the call's Idempotency-Key as its key. */
    public Notification schedule(NotificationRequest request) {
        return api.call("POST", NOTIFICATIONS, request.toJson(urls::ofListener), Notification.class);
    }

    /** Schedules a notification under a key, or replaces the one that waits under it. */
    public Notification put(String key, NotificationRequest request) {
        return api.call("PUT", path(key), request.toJson(urls::ofListener), Notification.class);
    }

    /** Changes the time, and any other field that the request has, of a notification that is PENDING. */
    public Notification reschedule(UUID id, NotificationRequest changes) {
        return api.call("PATCH", path(id), changes.toJson(urls::ofListener), Notification.class);
    }

    /** Changes the time, and any other field that the request has, of a notification that is PENDING. */
    public Notification reschedule(String key, NotificationRequest changes) {
        return api.call("PATCH", path(key), changes.toJson(urls::ofListener), Notification.class);
    }

    public Optional<Notification> find(UUID id) {
        return findAt(path(id));
    }

    public Optional<Notification> find(String key) {
        return findAt(path(key));
    }

    /** Cancels a notification. If this returns, it was never sent and never will be. */
    public Notification cancel(UUID id) {
        return api.call("DELETE", path(id), null, Notification.class);
    }

    /** Cancels a notification. If this returns, it was never sent and never will be. */
    public Notification cancel(String key) {
        return api.call("DELETE", path(key), null, Notification.class);
    }

    /**
     * Calls any other JSON route, with the same retries and errors.
     *
     * @param path the encoded path and query, such as {@code /api/contacts/ann}
     * @param body a record, a bean or a map, or null for none
     * @param type what to read the answer as, such as a record or {@code JsonNode}
     */
    public <T> T call(String method, String path, Object body, Class<T> type) {
        return api.call(method.toUpperCase(Locale.ROOT), path, body, type);
    }

    private Optional<Notification> findAt(String path) {
        try {
            return Optional.of(api.call("GET", path, null, Notification.class));
        } catch (PunctualException e) {
            if (e.code().equals("not_found")) {
                return Optional.empty();
            }
            throw e;
        }
    }

    private static String path(UUID id) {
        return NOTIFICATIONS + "/" + id;
    }

    private static String path(String key) {
        return NOTIFICATIONS + "/by-key/" + Urls.segment(key);
    }
}
