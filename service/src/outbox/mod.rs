//! Carries out the rows of an application's outbox: each once, and in order for each name.
//!
//! A batch is one transaction, which also saves a receipt for each row. Relays need no leader. Each brings a row together
//! with all that wait before it for its name, they take turns under a lock, and what has a receipt is passed over.

mod command;
mod effects;
mod ordering;
mod receipts;

use std::slice;

use punctual_shared::{
    domain::{Moment, Zone, short_hash},
    store::outbox::{OutboxRow, RowId},
};

use self::{command::Command, ordering::LastRows, receipts::Receipts};
use crate::{
    admission::RequestKind,
    caller::Caller,
    error::{Error, ErrorKind, Result},
    service::Service,
};

/// For whom the rows of one outbox act.
#[derive(Clone)]
pub struct Origin {
    /// The name of the source.
    pub source: String,
    pub app: String,
    /// The zone of a time that names none.
    pub zone: Zone,
}

impl Origin {
    /// The application that writes the outbox.
    fn caller(&self) -> Caller {
        Caller::without_request(&self.app, format!("outbox {}", self.source), self.zone.clone())
    }
}

/// What became of a row.
pub struct Relayed {
    pub row: RowId,
    /// Why it had no effect, if it was refused.
    pub refusal: Option<String>,
    /// Whether it had its receipt already.
    pub is_repeat: bool,
}

/// A row, with what it asks for or why that cannot be read.
struct Entry {
    row: OutboxRow,
    command: Result<Command>,
}

impl Service {
    /// Says what became of each of `rows`, which have just been read. After an error it is safe to bring them again.
    pub async fn relay(&self, origin: &Origin, rows: Vec<OutboxRow>) -> Result<Vec<Relayed>> {
        let mut entries = self.read_entries(origin, rows, self.now()).await?;
        let _permit = self.admit(&origin.app, RequestKind::Write).await?;
        match self.commit_entries(origin, &entries).await {
            Err(error) if error.0.kind == ErrorKind::Internal => {}
            relayed => return relayed,
        }
        // The database has refused something. Trying each row alone finds the one at fault, which must hold up no other.
        let mut relayed = Vec::new();
        for entry in &mut entries {
            relayed.extend(match self.commit_entries(origin, slice::from_ref(entry)).await {
                Err(error) if error.0.kind == ErrorKind::Internal => {
                    entry.command = Err(error);
                    self.commit_entries(origin, slice::from_ref(entry)).await?
                }
                alone => alone?,
            });
        }
        Ok(relayed)
    }

    async fn read_entries(&self, origin: &Origin, rows: Vec<OutboxRow>, read_time: Moment) -> Result<Vec<Entry>> {
        let caller = origin.caller();
        let context = self.context_with_templates(&caller, &origin.app).await?;
        let read = move |row: OutboxRow| {
            let command = Command::read(&row, &caller, context.for_request_at(read_time - row.age));
            Entry { row, command }
        };
        // Off this thread, which also sends.
        tokio::task::spawn_blocking(|| rows.into_iter().map(read).collect()).await.map_err(Error::internal)
    }

    async fn commit_entries(&self, origin: &Origin, entries: &[Entry]) -> Result<Vec<Relayed>> {
        let mut work = self.begin().await?;
        work.actor = Some(origin.caller().actor);
        work.transaction.lock_name(short_hash(format!("outbox of {}", origin.app).as_bytes())).await?;
        let mut receipts = Receipts::find(&work.transaction, entries.iter().map(|entry| &entry.row.id)).await?;

        let mut commands = Vec::new();
        for Entry { row, command } in entries {
            match command {
                _ if receipts.has(&row.id) => {}
                Ok(command) => commands.push((row, command)),
                Err(error) => receipts.add(&row.id, Some(error)),
            }
        }
        let mut last_rows = LastRows::find(&work.transaction, origin, &commands).await?;
        for mut round in ordering::rounds(commands) {
            for (row, _) in round.extract_if(.., |(row, command)| last_rows.has_overtaken(row, command)) {
                receipts.add(&row.id, Some(&ordering::overtaken()));
            }
            let refusals = work.carry_out(&round.iter().map(|(_, command)| *command).collect::<Vec<_>>()).await?;
            for ((row, command), refusal) in round.into_iter().zip(refusals) {
                if refusal.is_none() {
                    last_rows.advance(row, command);
                }
                receipts.add(&row.id, refusal.as_ref());
            }
        }

        let time = receipts::save_time(self.now(), self.settings.retention);
        work.transaction.replace_answers(receipts.to_save(time).chain(last_rows.to_save(time)).collect()).await?;
        work.commit().await?;
        Ok(receipts.into_outcomes())
    }
}
