//! Remembers what became of each row, since it is deleted from another database only after the commit.
//!
//! A refusal has a receipt too. The row might otherwise be accepted on a second reading, after later rows of its name.

use std::{collections::HashMap, time::Duration};

use punctual_shared::{
    domain::{Moment, short_hash},
    store::{SavedAnswer, Session, StoreError, outbox::RowId},
};
use uuid::Uuid;

use super::Relayed;
use crate::{cipher::Cipher, error::Error};

/// A receipt must outlast an outage of its source, however short `retention` is.
const MIN_KEPT: Duration = Duration::from_secs(30 * 24 * 3600);
const MAX_CAUSE_CHARS: usize = 1000;

/// The time to save a receipt under, so that the pruning of saved answers leaves it for at least [`MIN_KEPT`].
pub(super) fn save_time(now: Moment, retention: Duration) -> Moment {
    now + MIN_KEPT.saturating_sub(retention)
}

/// The receipts of one batch.
pub(super) struct Receipts(HashMap<Uuid, Relayed>);

impl Receipts {
    pub async fn find(session: &Session, rows: impl Iterator<Item = &RowId>) -> Result<Self, StoreError> {
        let rows: HashMap<Uuid, &RowId> = rows.map(|row| (id_of(row), row)).collect();
        let saved = session.saved_answers(&rows.keys().copied().collect::<Vec<_>>()).await?;
        let read = |SavedAnswer { id, answer, .. }| {
            let row = rows[&id].clone();
            let cause = (!answer.is_empty()).then(|| cipher(&row).decrypt(&answer).unwrap_or_default());
            let refusal = cause.map(|cause| String::from_utf8_lossy(&cause).into_owned());
            (id, Relayed { row, refusal, is_repeat: true })
        };
        Ok(Self(saved.into_iter().map(read).collect()))
    }

    pub fn has(&self, row: &RowId) -> bool {
        self.0.contains_key(&id_of(row))
    }

    pub fn add(&mut self, row: &RowId, refusal: Option<&Error>) {
        self.0.insert(id_of(row), Relayed { row: row.clone(), refusal: refusal.map(cause), is_repeat: false });
    }

    pub fn to_save(&self, time: Moment) -> impl Iterator<Item = SavedAnswer> {
        self.0.iter().filter(|(_, relayed)| !relayed.is_repeat).map(move |(id, Relayed { row, refusal, .. })| {
            let answer = refusal.clone().map(|cause| cipher(row).encrypt(cause.into_bytes())).unwrap_or_default();
            SavedAnswer { id: *id, create_time: time.0, request_hash: 0, answer }
        })
    }

    pub fn into_outcomes(self) -> Vec<Relayed> {
        self.0.into_values().collect()
    }
}

/// The row's number comes first, so that the receipts of a batch lie together in the index.
fn id_of(row: &RowId) -> Uuid {
    Uuid::from_u64_pair(row.number.cast_unsigned(), short_hash(row.uuid.as_bytes()).cast_unsigned())
}

/// A cause may quote the body, so reading it takes the row itself.
fn cipher(row: &RowId) -> Cipher {
    Cipher::new(&row.uuid, "outbox receipt")
}

/// Short and in ASCII, so that the source can store it whatever its encoding is.
fn cause(error: &Error) -> String {
    let mut cause = format!("{}: ", error.0.code);
    for character in error.0.detail.chars().take(MAX_CAUSE_CHARS) {
        match character {
            ' '..='~' => cause.push(character),
            '…' => cause.push_str("..."),
            _ => cause.extend(character.escape_default()),
        }
    }
    cause
}
