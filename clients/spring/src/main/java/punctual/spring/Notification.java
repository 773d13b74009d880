package punctual.spring;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.UUID;

/** A notification as punctual has it. The components are the API's fields, and those that it lacks are null. */
public record Notification(
        UUID id,
        String key,
        Status status,
        Instant triggerTime,
        String timeZone,
        String channel,
        String to,
        String contact,
        String title,
        String content,
        JsonNode data,
        String group,
        int attempts,
        Failure lastError,
        String reason,
        String waitingFor,
        Instant nextAttemptTime,
        Instant sentTime) {

    /** A notification is PENDING or SENDING until it reaches one of the other four. */
    public enum Status { PENDING, SENDING, SENT, FAILED, CANCELLED, EXPIRED }

    /** A failed attempt. Its outcome is {@code refused}, or {@code unknown} if it may have arrived. */
    public record Failure(String code, String message, String outcome) {}
}
