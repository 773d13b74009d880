//! The fields of a notification that only answers have.

use crate::input::ReadOnly;

const BY_PUNCTUAL: &str = "punctual sets it, so leave it out";

/// What answers add to a notification.
pub(super) const READ_ONLY: ReadOnly = ReadOnly(&[
    (
        "status",
        "cancel with DELETE /api/notifications/{id}, retry with POST /api/notifications/{id}/retry, \
         or leave it out to schedule this one",
    ),
    ("id", "punctual gives each notification its id; put your own name for it in key"),
    ("createTime", BY_PUNCTUAL),
    ("nextAttemptTime", "move it with triggerTime or delay"),
    ("waitingFor", BY_PUNCTUAL),
    ("expireTime", "set it with expiresAfter"),
    ("sentTime", BY_PUNCTUAL),
    ("finishTime", BY_PUNCTUAL),
    ("attempts", "limit them with maxAttempts"),
    ("lastError", BY_PUNCTUAL),
    ("reason", BY_PUNCTUAL),
    ("cancelledBy", BY_PUNCTUAL),
    ("changedBy", "name the person in an Actor header"),
    ("sentTo", BY_PUNCTUAL),
    ("sentTitle", BY_PUNCTUAL),
    ("providerId", BY_PUNCTUAL),
    ("ackTime", "acknowledge with POST /api/notifications/{id}/ack"),
    ("parentId", "give the first notification of the chain a then"),
    ("items", "add one by a POST with digest"),
    ("scheduleId", "fire a schedule with POST /api/schedules/{id}/run"),
    ("eventId", "add a reminder with PUT /api/events/{key}"),
]);
