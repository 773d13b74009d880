//! What batches and imports have in common: keys that are in use, and the refusal of single rows.

use punctual_shared::{
    notification::{Entry, Invalid},
    rules::quoted,
    store::bulk::{OnConflict, RowResult},
};

use crate::{
    limits,
    problem::{ItemError, Problem},
    request::Given,
    route::Parameter,
};

pub const ON_CONFLICT: Parameter = Parameter::new::<String>(
    "onConflict",
    "For a `key` that a different request holds: `fail` (the default), `skip`, or `replace`, as `PUT /by-key` does.",
);

pub fn read_on_conflict(given: Given<'_>) -> Result<OnConflict, String> {
    match given.scalar()?.to_ascii_lowercase().as_str() {
        "fail" => Ok(OnConflict::Fail),
        "skip" => Ok(OnConflict::Skip),
        "replace" => Ok(OnConflict::Replace),
        _ => Err("must be fail, skip or replace".into()),
    }
}

/// An `Idempotency-Key` names rows by their places. Once those have changed, to skip by key would drop the wrong ones.
pub fn refuse_skip_by_place(on_conflict: OnConflict, idempotency_key: Option<&str>) -> Result<(), Invalid> {
    if on_conflict == OnConflict::Skip && idempotency_key.is_some() {
        return Err(Invalid::new("onConflict", "cannot be skip with an Idempotency-Key; give each row a key instead"));
    }
    Ok(())
}

/// Refuses a time that is long past. A row with a key may be a repeat, so the store judges that one.
pub fn refuse_long_past(entry: Entry) -> Result<Entry, Invalid> {
    if entry.notification.key.is_none() {
        entry.check_recent()?;
    }
    Ok(entry)
}

/// The first rows that the store has refused.
#[derive(Default)]
pub struct Refusals {
    errors: Vec<ItemError>,
    has_invalid_row: bool,
}

impl Refusals {
    /// Notes `result` if it is a refusal. `place` adds where the row is in the request.
    pub fn note(&mut self, entry: &Entry, result: &RowResult, place: impl FnOnce(Invalid) -> ItemError) {
        let invalid = match result {
            _ if self.is_full() => return,
            RowResult::Invalid(invalid) => invalid.clone(),
            RowResult::KeyInUse => {
                let key = quoted(entry.notification.key.as_deref().unwrap_or_default());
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

    /// A 409 if all that is wrong is keys in use, and else a 400 with the code `invalid`.
    pub fn finish(self, invalid: &'static str) -> Result<(), Problem> {
        let Some(first) = self.errors.first() else { return Ok(()) };
        let count =
            if self.is_full() { format!("at least {}", self.errors.len()) } else { self.errors.len().to_string() };
        let detail = format!("nothing was saved, as {count} cannot be; {}", first.with_place());
        let problem = match self.has_invalid_row {
            true => Problem::bad_request(invalid, detail),
            false => Problem::conflict("key_in_use", detail),
        };
        Err(problem.with_errors(self.errors))
    }
}
