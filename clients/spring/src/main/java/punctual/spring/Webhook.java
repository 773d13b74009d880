package punctual.spring;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.UUID;

/**
 * A webhook whose signature has been verified. The fields that its notification lacks are null.
 *
 * @param id the notification's id, which is the same on every attempt
 * @param owner the user whose browser token may have chosen its key and data
 * @param items what a digest has gathered
 * @param attempt the number of this attempt, from 1
 */
public record Webhook(
        UUID id,
        String app,
        String owner,
        String contact,
        String key,
        String group,
        String title,
        String content,
        JsonNode data,
        JsonNode items,
        UUID scheduleId,
        UUID eventId,
        Instant triggerTime,
        int attempt) {}
