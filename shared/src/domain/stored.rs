//! A notification with its progress, and the rules by which one that has not been sent is changed.

use std::time::Duration;

use super::{
    Alarm, CancelReason, ClaimedNotification, DestinationId, Failure, Lane, Moment, NameHash, Notification, Overlap,
    Period, Position, SentAs, Status, WaitingFor, Zone, ZonedWindow, check_recent,
};

/// A PUT without an `Idempotency-Key` that comes this soon after the same one is taken for a client's retry.
const RETRY_WINDOW: Duration = Duration::from_secs(60);

/// How far a notification has come.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub status: Status,
    /// When to look at it next. `None` once it is finished.
    pub due: Option<Moment>,
    pub attempts: i32,
    /// The count of attempts when it was last retried or replaced. Its allowance counts from there.
    pub attempt_base: i32,
    pub lease_until: Option<Moment>,
    pub finish_time: Option<Moment>,
    /// Whether some attempt's outcome is unknown.
    pub maybe_sent: bool,
    pub cancel_requested: bool,
    pub last_error: Option<Failure>,
    /// The host or destination in whose lane it waits.
    pub lane_target: DestinationId,
    /// The group in whose lane it waits. `None` stands for the one that its fields give.
    pub lane_group: Option<NameHash>,
    /// What held it back when it was read.
    pub held_by: Option<WaitingFor>,
    /// These two are set as soon as a cancel is asked for, and so even if the notification then gets through.
    pub cancel_reason: Option<CancelReason>,
    pub cancelled_by: Option<String>,
    pub changed_by: Option<String>,
    pub sent_as: Option<SentAs>,
    pub ack_time: Option<Moment>,
    pub is_erased: bool,
    /// When its latest attempt began, if that was answered with 202 and left open.
    pub accepted_start: Option<Moment>,
}

impl Progress {
    pub fn lane(&self, notification: &Notification) -> Lane {
        let lane = notification.lane(self.lane_target);
        Lane { group: self.lane_group.unwrap_or(lane.group), ..lane }
    }
}

#[derive(Clone, Debug)]
pub struct StoredNotification {
    pub notification: Notification,
    pub progress: Progress,
}

/// A change of a notification's fields or due time. It never changes the status.
#[derive(Clone, Debug)]
pub struct Edit {
    pub old: StoredNotification,
    pub new: StoredNotification,
}

impl Edit {
    pub fn is_readdressed(&self) -> bool {
        let (old, new) = (&self.old.notification, &self.new.notification);
        (old.destination, &old.channel) != (new.destination, &new.channel)
    }

    /// Whether anything changes that a caller can see. To send an answer back as it came changes nothing.
    pub fn is_noticeable(&self) -> bool {
        let (old, new) = (&self.old.notification, self.new.notification.clone());
        let Notification { edited, replace_time, request_hash, misfire_time, defaulted, .. } = *old;
        let traceparent = old.traceparent.clone();
        *old != Notification { edited, replace_time, request_hash, misfire_time, defaulted, traceparent, ..new }
    }

    pub fn is_regrouped(&self) -> bool {
        self.old.notification.group != self.new.notification.group
    }
}

impl StoredNotification {
    /// Its alarm, if it is waiting.
    pub fn alarm(&self) -> Option<Alarm> {
        let Self { notification, progress } = self;
        let due = progress.due.filter(|_| progress.status == Status::Pending)?;
        Some(Alarm { at: Position { due, id: notification.id }, lane: progress.lane(notification) })
    }

    /// What the store holds once `notification` is inserted.
    pub fn new(notification: Notification) -> Self {
        Self { progress: Progress { due: Some(notification.first_due()), ..Progress::default() }, notification }
    }

    /// Whether it has been sent, is being sent, or had an attempt whose outcome is unknown.
    pub fn may_have_arrived(&self) -> bool {
        matches!(self.progress.status, Status::Sent | Status::Sending) || self.progress.maybe_sent
    }

    /// Whether it was to be tried only once, and that attempt may have arrived. Only a retry of this one notification,
    /// and not a replay of many, may then risk a second copy.
    pub fn may_have_had_its_only_send(&self) -> bool {
        self.notification.max_attempts == Some(1) && self.progress.maybe_sent
    }

    /// Also true while a cancel waits for an attempt to end. One that was sent all the same is not cancelled.
    pub fn is_cancelled(&self) -> bool {
        let Progress { status, cancel_requested, .. } = self.progress;
        status == Status::Cancelled || status == Status::Sending && cancel_requested
    }

    /// The claim of its latest attempt, for a result that comes from outside the consumer.
    pub fn into_claim(self) -> ClaimedNotification {
        let Self { notification, progress } = self;
        ClaimedNotification {
            lane: progress.lane(&notification),
            notification: notification.into(),
            due: progress.due.unwrap_or_default(),
            attempt: progress.attempts,
            attempt_base: progress.attempt_base,
            lease_until: progress.lease_until.unwrap_or_default(),
            ..ClaimedNotification::default()
        }
    }

    /// Whether an acknowledgement, a cancel or an erasure has ended its chain here.
    pub fn is_chain_stopped(&self) -> bool {
        self.progress.ack_time.is_some() || self.progress.cancel_requested || self.progress.is_erased
    }

    /// When it will really be tried. `None` unless it is PENDING and that time comes before its expiry.
    pub fn next_attempt_time(&self) -> Option<Moment> {
        let is_in_time = |due: &Moment| self.notification.expire_time.is_none_or(|expiry| *due <= expiry);
        self.progress.due.filter(|due| self.progress.status == Status::Pending && is_in_time(due))
    }

    /// Why it does not go at its time. `None` unless it is PENDING, or its receiver is still to report.
    pub fn waiting_for(&self) -> Option<WaitingFor> {
        let Self { notification, progress } = self;
        if progress.status == Status::Sending && progress.accepted_start.is_some() {
            return Some(WaitingFor::Completion);
        }
        let due = progress.due.filter(|_| progress.status == Status::Pending)?;
        let is_put_off = due > notification.trigger_time;
        let is_window_closed = |window: &ZonedWindow| {
            let earliest = notification.trigger_time.max(notification.create_time);
            window.next_open(earliest) > earliest || window.next_open(Moment(due.0 - 1)) == due
        };
        if progress.held_by.is_some() {
            progress.held_by
        } else if is_put_off && progress.attempts > progress.attempt_base {
            Some(WaitingFor::Retry)
        } else if is_put_off && notification.window.as_ref().is_some_and(is_window_closed) {
            Some(WaitingFor::Window)
        } else {
            let has_met_a_run = due > notification.first_due() && notification.extras.postponements == 0;
            (has_met_a_run && notification.extras.overlap == Overlap::Wait).then_some(WaitingFor::Completion)
        }
    }

    /// Whether a PUT of `request` asks for nothing more than this notification has been given.
    ///
    /// A time that `counts_from_now`, as a `delay` does, asks for another send once this one has ended, unless the PUT
    /// `may_be_retry` and comes soon after the first.
    pub fn satisfies(&self, request: &Notification, counts_from_now: bool, may_be_retry: bool) -> bool {
        let written = self.notification.replace_time.unwrap_or(self.notification.create_time);
        match self.progress.status {
            _ if self.notification.request_hash != request.request_hash || self.is_cancelled() => false,
            Status::Pending => !self.notification.edited,
            _ => !counts_from_now || may_be_retry && request.create_time.since(written) < RETRY_WINDOW,
        }
    }

    /// Gives a PENDING notification the fields of a PATCH. New words do not cut short the wait after a failed attempt.
    pub fn patch(self, fields: Notification, now: Moment) -> Edit {
        let (old, progress) = (&self.notification, &self.progress);
        let is_backing_off = progress.attempts > 0 && fields.trigger_time == old.trigger_time;
        let earliest = progress.due.filter(|_| is_backing_off).unwrap_or(fields.trigger_time);
        let fields = Notification {
            request_hash: old.request_hash,
            replace_time: old.replace_time,
            edited: true,
            unreadable_window: old.unreadable_window.clone().filter(|_| fields.window.is_none()),
            ..fields
        };
        self.rewrite(fields, earliest, now)
    }

    /// Moves a PENDING notification to an instant.
    pub fn snooze(self, until: Moment, now: Moment) -> Edit {
        let mut moved = Notification { edited: true, ..self.notification.clone() };
        moved.extras.local_time = None;
        moved.move_to(until);
        self.rewrite(moved, until, now)
    }

    /// Gives a PENDING notification the fields of a PUT, and a fresh round of attempts.
    pub fn replace(self, fields: Notification, now: Moment) -> Edit {
        let earliest = fields.trigger_time;
        let token_access = self.notification.token_access.after_change_to(fields.token_access);
        let mut edit = self.rewrite(Notification { replace_time: Some(now), token_access, ..fields }, earliest, now);
        edit.new.progress.attempt_base = edit.new.progress.attempts;
        edit
    }

    /// Moves it if it is PENDING. Days are calendar days in its own zone. An error is why it cannot be moved.
    pub fn shift(self, by: Period, now: Moment) -> Result<Option<Edit>, String> {
        if self.progress.status != Status::Pending {
            return Ok(None);
        }
        let mut moved = Notification { edited: true, ..self.notification.clone() };
        let zone: Zone = moved.time_zone.parse()?;
        let lifetime: Option<Period> = moved.expires_after.as_deref().map(str::parse).transpose()?;
        moved.trigger_time = by.after_in_range(moved.trigger_time, &zone, now)?;
        if by.is_negative() && lifetime.is_none() {
            let advice = "shift by less, or PATCH each one's triggerTime to \"now\"";
            check_recent(moved.trigger_time, now)
                .map_err(|_| format!("{} is over 24 hours past; {advice}", moved.trigger_time))?;
        }
        moved.expire_time = lifetime.and_then(|lifetime| lifetime.after(moved.trigger_time, &zone));
        moved.extras.local_time = moved.extras.local_time.and_then(|_| zone.local(moved.trigger_time));
        // A move to later must not cut short the wait for a retry.
        let earliest = moved.trigger_time.max(self.progress.due.filter(|_| !by.is_negative()).unwrap_or(now));
        Ok(Some(self.rewrite(moved, earliest, now)))
    }

    /// Gives an unsent firing or reminder the new `fields` of its schedule or event. It keeps its time and its place.
    pub fn reword(self, mut fields: Notification, now: Moment) -> Edit {
        let (old, mut progress) = (&self.notification, self.progress.clone());
        (fields.trigger_time, fields.misfire_time) = (old.trigger_time, old.misfire_time);
        (fields.extras.local_time, fields.extras.postponements) = (old.extras.local_time, old.extras.postponements);
        let notification = self.with_identity(fields);
        if let (Status::Pending, Some(due)) = (progress.status, progress.due) {
            let earliest = if progress.attempts == 0 { notification.trigger_time } else { due };
            // One that is overdue stays so, but a window's opening that has passed lets nothing through.
            progress.due = Some(notification.due_from(earliest, due.min(now)));
        }
        Edit { old: self, new: Self { notification, progress } }
    }

    fn rewrite(self, fields: Notification, earliest: Moment, now: Moment) -> Edit {
        let mut notification = Notification { misfire_time: None, ..self.with_identity(fields) };
        if notification.event_id.is_some() || notification.extras.event.is_some() {
            // No edit of one reminder lets it outlast its event.
            notification.expire_time = notification.expire_time.into_iter().chain(self.notification.expire_time).min();
        }
        let is_still_paused =
            |hold: &WaitingFor| *hold == WaitingFor::Paused && notification.group == self.notification.group;
        let held_by = self.progress.held_by.filter(is_still_paused);
        let progress = Progress { due: Some(notification.due_from(earliest, now)), held_by, ..self.progress.clone() };
        Edit { old: self, new: Self { notification, progress } }
    }

    /// `fields`, with what no edit changes: this notification's identity, key and origin.
    fn with_identity(&self, fields: Notification) -> Notification {
        let old = &self.notification;
        Notification {
            id: old.id,
            app: old.app.clone(),
            owner: old.owner.clone(),
            key: old.key.clone(),
            create_time: old.create_time,
            schedule_id: old.schedule_id,
            event_id: old.event_id,
            parent_id: old.parent_id,
            copy_of: old.copy_of,
            firing_time: old.firing_time,
            revision: old.revision,
            traceparent: fields.traceparent.or_else(|| old.traceparent.clone()),
            ..fields
        }
    }
}
