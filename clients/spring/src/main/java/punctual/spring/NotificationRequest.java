package punctual.spring;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;

/**
 * What to send, and when. The methods have the names of the API's fields.
 *
 * <p>It is immutable: each method returns a new request. A null value leaves its field to punctual's default.
 */
public final class NotificationRequest {

    private final ObjectNode fields;
    private final String listener;

    private NotificationRequest(ObjectNode fields, String listener) {
        this.fields = fields;
        this.listener = listener;
    }

    /** Starts a request for an instant. */
    public static NotificationRequest at(Instant time) {
        return timed("triggerTime", time);
    }

    /** Starts a request for a local time in a zone. */
    public static NotificationRequest at(LocalDateTime time, ZoneId zone) {
        return at(time).timeZone(Objects.requireNonNull(zone, "zone"));
    }

    /** Starts a request for a local time in the zone of its contact, or else in that of punctual. */
    public static NotificationRequest at(LocalDateTime time) {
        return timed("triggerTime", time);
    }

    /** Starts a request for a delay from when punctual, or the outbox, is given it. */
    public static NotificationRequest after(Duration delay) {
        return timed("delay", delay);
    }

    /** Starts a request that is due at once. */
    public static NotificationRequest now() {
        return timed("triggerTime", "now");
    }

    private static NotificationRequest timed(String name, Object time) {
        return new NotificationRequest(Json.MAPPER.createObjectNode(), null)
                .field(name, Objects.requireNonNull(time, name));
    }

    /** Sends it to the {@link PunctualListener} of this name in this application. */
    public NotificationRequest toListener(String name) {
        return new NotificationRequest(fields, Objects.requireNonNull(name, "name"));
    }

    /** Sends it to a URL, a mail address, or whatever else its channel takes. */
    public NotificationRequest to(String recipient) {
        return new NotificationRequest(fields, null).field("to", recipient);
    }

    public NotificationRequest channel(String channel) {
        return field("channel", channel);
    }

    public NotificationRequest contact(String contact) {
        return field("contact", contact);
    }

    public NotificationRequest title(String title) {
        return field("title", title);
    }

    public NotificationRequest content(String content) {
        return field("content", content);
    }

    public NotificationRequest template(String template) {
        return field("template", template);
    }

    /** Attaches a record, a bean or a map, which a listener gets back as its parameter. */
    public NotificationRequest data(Object data) {
        return field("data", data);
    }

    public NotificationRequest key(String key) {
        return field("key", key);
    }

    public NotificationRequest group(String group) {
        return field("group", group);
    }

    public NotificationRequest timeZone(ZoneId zone) {
        return field("timeZone", zone == null ? null : zoneName(zone));
    }

    public NotificationRequest expiresAfter(Duration duration) {
        return field("expiresAfter", duration);
    }

    public NotificationRequest maxAttempts(int attempts) {
        return field("maxAttempts", attempts);
    }

    public NotificationRequest retryDelays(Duration... delays) {
        return field("retryDelays", List.of(delays));
    }

    /** Sets any other field of the API, such as {@code window} or {@code then}. */
    public NotificationRequest field(String name, Object value) {
        ObjectNode changed = fields.deepCopy();
        if (value == null) {
            changed.remove(name);
        } else {
            changed.set(name, Json.MAPPER.valueToTree(value));
        }
        return new NotificationRequest(changed, listener);
    }

    ObjectNode toJson(UnaryOperator<String> urlOfListener) {
        return listener == null ? fields : field("to", urlOfListener.apply(listener)).fields;
    }

    /** Java has spellings of a fixed offset, such as {@code Z} and {@code GMT+08:00}, that are not IANA names. */
    static String zoneName(ZoneId zone) {
        if (zone.normalized() instanceof ZoneOffset offset) {
            return offset.equals(ZoneOffset.UTC) ? "UTC" : offset.getId();
        }
        return zone.getId();
    }
}
