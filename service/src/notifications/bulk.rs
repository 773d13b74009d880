//! What batches and imports have in common: keys that are in use, and the refusal of single rows.

use std::{collections::HashMap, str::FromStr};

use punctual_channels::LOG;
use punctual_shared::{
    domain::{Invalid, Notification, NotificationId, Status, StoredNotification, quoted, short_hash},
    store::{Saved, Session, StoreError},
};

use super::{context::Context, fields::NotificationFields, replace::Replacement};
use crate::{
    error::{Error, ItemError, Result},
    input::value,
    limits,
    unit_of_work::UnitOfWork,
};

/// What to do with a row whose key a different request holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnConflict {
    #[default]
    Fail,
    Skip,
    /// As `PUT /by-key` does, but it never brings back what was cancelled, nor sends a correction of what has gone out.
    Replace,
}

impl FromStr for OnConflict {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "fail" => Ok(Self::Fail),
            "skip" => Ok(Self::Skip),
            "replace" => Ok(Self::Replace),
            _ => Err("must be fail, skip or replace".into()),
        }
    }
}

impl OnConflict {
    /// An `Idempotency-Key` names rows by their places. Once those have changed, to skip by key would drop the wrong ones.
    pub(crate) fn check(self, idempotency_key: Option<&str>) -> Result<Self, Invalid> {
        if self == Self::Skip && idempotency_key.is_some() {
            return Err(Invalid::new(
                "onConflict",
                "cannot be skip with an Idempotency-Key; give each row a key instead",
            ));
        }
        Ok(self)
    }
}

/// Validates the row at `index`. With an `Idempotency-Key`, a row that has no key gets that one and its index.
pub(crate) fn validate_row(
    mut fields: NotificationFields,
    index: usize,
    idempotency_key: Option<&str>,
    context: &Context,
) -> Result<Notification, Invalid> {
    if let (None, Some(key)) = (&fields.key, idempotency_key) {
        fields.key = Some(value::name(&format!("{key}#{index}")).map_err(|reason| Invalid::new("key", reason))?);
    }
    let notification = fields.validate(context)?;
    // A row with a key may be a repeat, whose time may be long past. That shows when it is saved.
    if notification.key.is_none() {
        notification.check_recent()?;
    }
    Ok(notification)
}

/// The notifications of one request that would only be written to the log, by default, although others have a recipient.
pub(crate) fn forgotten_recipients(notifications: &[Notification]) -> impl Iterator<Item = (usize, Invalid)> {
    let is_unaddressed = |notification: &Notification| notification.channel == LOG && notification.to.is_none();
    let is_mixed = !notifications.iter().all(is_unaddressed);
    let forgotten =
        notifications.iter().enumerate().filter(move |(_, it)| is_mixed && it.defaulted.channel && is_unaddressed(it));
    let reason = r#"is missing, although others in this request have a recipient; give one, or "channel": "log""#;
    forgotten.map(move |(index, _)| (index, Invalid::new("to", reason)))
}

/// What became of one row. Each id is that of the notification that has the row's key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum RowResult {
    Created,
    /// The same request has made it already.
    Repeated(NotificationId),
    Skipped(NotificationId),
    /// A PENDING notification took the row's fields.
    Replaced(NotificationId),
    /// Refused, because a different request holds its key.
    KeyInUse,
    Invalid(Invalid),
}

/// What became of many rows.
#[derive(Default)]
pub(crate) struct Tally {
    pub created: usize,
    /// The rows that changed nothing.
    pub skipped: usize,
    pub replaced: usize,
}

impl Tally {
    pub fn count(&mut self, result: &RowResult) {
        match result {
            RowResult::Created => self.created += 1,
            RowResult::Replaced(_) => self.replaced += 1,
            _ => self.skipped += 1,
        }
    }
}

/// Saves the rows of one request a chunk at a time, or finds out what that would do.
#[derive(Default)]
pub(crate) struct BulkWriter {
    on_conflict: OnConflict,
    /// By a hash of its key, each row so far. Kept only where the database cannot tell: in a dry run, and while rows
    /// replace others.
    earlier_rows: HashMap<i64, (NotificationId, Option<i64>)>,
    /// How many rows of a dry run have a key that a notification holds.
    pub keys_in_use: usize,
}

impl BulkWriter {
    pub fn new(on_conflict: OnConflict) -> Self {
        Self { on_conflict, ..Self::default() }
    }

    /// Says what became of each row. The caller commits only if none was refused.
    pub async fn write(
        &mut self,
        work: &mut UnitOfWork<'_>,
        rows: &mut [Notification],
    ) -> Result<Vec<RowResult>, StoreError> {
        let (saved, mut results) = (work.create(rows).await?, Vec::with_capacity(rows.len()));
        for (row, saved) in rows.iter().zip(saved) {
            let earlier = if self.on_conflict == OnConflict::Replace { self.earlier_row(row) } else { None };
            let result = match self.judge(row, saved, earlier) {
                Some(result) => result,
                None => {
                    let holder = work.lock_holder(row).await?;
                    let (result, replacement) = judge_replacement(row, holder.as_ref());
                    work.replace(holder, row, replacement).await?.ok_or(StoreError::Collided)?;
                    result
                }
            };
            results.push(result);
        }
        Ok(results)
    }

    /// What [`Self::write`] would say of a chunk of rows.
    pub async fn dry_run(&mut self, session: &Session, rows: &[Notification]) -> Result<Vec<RowResult>, StoreError> {
        let (mut holders, mut results) = (session.key_holders(&rows.iter().collect::<Vec<_>>()).await?, Vec::new());
        self.keys_in_use += holders.len();
        for row in rows {
            let earlier = self.earlier_row(row);
            let saved = holders.remove(&row.id).or(earlier).unwrap_or(Saved::Created);
            results.push(match (self.judge(row, saved, earlier), saved) {
                (Some(result), _) => result,
                (None, Saved::KeyTaken { id, .. }) => judge_replacement(row, session.find(id).await?.as_ref()).0,
                (None, _) => RowResult::Created,
            });
        }
        Ok(results)
    }

    /// Notes `row`, and returns the first one of this request that had its key.
    fn earlier_row(&mut self, row: &Notification) -> Option<Saved> {
        let key = short_hash(row.key.as_ref()?.as_bytes());
        let (id, request_hash) = *self.earlier_rows.entry(key).or_insert((row.id, row.request_hash));
        (id != row.id).then_some(Saved::KeyTaken { id, request_hash })
    }

    /// `None` if the row is to replace the holder of its key.
    fn judge(&self, row: &Notification, saved: Saved, earlier: Option<Saved>) -> Option<RowResult> {
        let Saved::KeyTaken { id, request_hash } = saved else {
            return Some(row.check_recent().map_or_else(RowResult::Invalid, |()| RowResult::Created));
        };
        let contradicts_earlier =
            matches!(earlier, Some(Saved::KeyTaken { request_hash, .. }) if request_hash != row.request_hash);
        match self.on_conflict {
            OnConflict::Replace if contradicts_earlier => Some(RowResult::Invalid(Invalid::new(
                "key",
                "is also that of an earlier row with other fields; keep one",
            ))),
            _ if request_hash == row.request_hash => Some(RowResult::Repeated(id)),
            OnConflict::Fail => Some(RowResult::KeyInUse),
            OnConflict::Skip => Some(RowResult::Skipped(id)),
            OnConflict::Replace => None,
        }
    }
}

fn judge_replacement(row: &Notification, holder: Option<&StoredNotification>) -> (RowResult, Replacement) {
    let Some(stored) = holder else { return (RowResult::Created, Replacement::Create) };
    let (id, has_gone_out) = (stored.notification.id, matches!(stored.progress.status, Status::Sending | Status::Sent));
    if stored.satisfies(row, false, true) {
        return (RowResult::Repeated(id), Replacement::Nothing);
    } else if stored.is_cancelled() || has_gone_out && stored.notification.trigger_time == row.trigger_time {
        return (RowResult::Skipped(id), Replacement::Nothing);
    }
    match Replacement::of(holder, row) {
        Ok(Replacement::Rewrite) => (RowResult::Replaced(id), Replacement::Rewrite),
        Ok(replacement) => (RowResult::Created, replacement),
        Err(invalid) => (RowResult::Invalid(invalid), Replacement::Nothing),
    }
}

/// The first rows that were refused as they were saved.
#[derive(Default)]
pub(crate) struct Refusals {
    errors: Vec<ItemError>,
    has_invalid_row: bool,
}

impl Refusals {
    /// Notes `result` if it is a refusal. `place` adds where the row is in the request.
    pub fn note(&mut self, row: &Notification, result: &RowResult, place: impl FnOnce(Invalid) -> ItemError) {
        let invalid = match result {
            _ if self.is_full() => return,
            RowResult::Invalid(invalid) => invalid.clone(),
            RowResult::KeyInUse => {
                let key = quoted(row.key.as_deref().unwrap_or_default());
                let advice = "use another key, or say what to do with onConflict=skip or onConflict=replace";
                Invalid::new("key", format!("{key} belongs to a notification with other fields; {advice}"))
            }
            _ => return,
        };
        self.has_invalid_row |= *result != RowResult::KeyInUse;
        self.errors.push(place(invalid));
    }

    pub fn is_full(&self) -> bool {
        self.errors.len() == limits::LISTED_ERRORS
    }

    /// A conflict if all that is wrong is keys in use, and else a refusal with the code `invalid`.
    pub fn finish(self, invalid: &'static str) -> Result<()> {
        let detail = format!(
            "nothing was saved, as {}{} of them cannot be",
            if self.is_full() { "at least " } else { "" },
            self.errors.len()
        );
        match (self.errors.is_empty(), self.has_invalid_row) {
            (true, _) => Ok(()),
            (false, true) => Err(Error::invalid(invalid, detail).with_items(self.errors)),
            (false, false) => Err(Error::conflict("key_in_use", detail).with_items(self.errors)),
        }
    }
}
