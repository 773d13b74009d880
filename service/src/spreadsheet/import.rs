//! Makes a notification of each row of a file, all or none.

use std::{fs::File, sync::Arc};

use encoding_rs::{Encoding, UTF_8};
use parking_lot::Mutex;
use punctual_shared::{
    domain::{Notification, Priority, StoredNotification},
    store::ContactLock,
};
use serde::Serialize;
use tokio::{sync::OwnedSemaphorePermit, task::spawn_blocking};
use utoipa::ToSchema;

use super::{
    options::Options,
    save::save,
    sheet::{Checked, Sheet},
};
use crate::{
    admission::RequestKind,
    caller::Caller,
    contacts::following::follow_contacts,
    dry_run::Forecast,
    error::{Error, Result},
    input::Object,
    journal::{Journal, Step},
    notifications::{
        NotificationView, OnConflict,
        bulk::{BulkWriter, RowResult, Tally},
        context::Context,
        retry::is_zero,
    },
    service::Service,
    unit_of_work::UnitOfWork,
};

/// An import whose options are sound, and whose file may now be received.
pub struct Import {
    options: Options,
    _turn: OwnedSemaphorePermit,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    /// In a dry run, this and the other counts say what would happen. A count of zero is left out, except for this one.
    created: usize,
    /// The rows that changed nothing: repeats, those that `onConflict` left out, and those in `finished` and `known`.
    #[serde(skip_serializing_if = "is_zero")]
    skipped: usize,
    /// The rows whose `status` column says that they are no longer PENDING.
    #[serde(skip_serializing_if = "is_zero")]
    finished: usize,
    /// The other rows whose `id` is that of a stored notification.
    #[serde(skip_serializing_if = "is_zero")]
    known: usize,
    /// The rows whose fields `onConflict` gave to the notification that has their key.
    #[serde(skip_serializing_if = "is_zero")]
    replaced: usize,
    /// What the file was read as, unless that is UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    encoding: Option<&'static str>,
    /// The columns that were not read, if there were any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ignored_columns: Vec<String>,
    #[serde(flatten)]
    forecast: Forecast,
    /// In a dry run, the rows whose key a stored notification has.
    #[serde(skip_serializing_if = "is_zero")]
    keys_in_use: usize,
    /// In a dry run, the first rows as they would be saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview: Option<Vec<NotificationView>>,
}

impl Service {
    /// `encoding` is that of the file, unless its `parameters` or its byte order mark name another.
    pub fn begin_import(
        &self,
        caller: &Caller,
        parameters: &Object<'_>,
        encoding: impl FnOnce() -> Result<&'static Encoding>,
    ) -> Result<Import> {
        let mut options = Options::read(parameters, caller.idempotency_key.clone())?;
        options.encoding = Some(options.encoding.map_or_else(encoding, Ok)?);
        Ok(Import { options, _turn: self.admission.admit_upload(&caller.app)? })
    }

    pub async fn import(&self, caller: &Caller, Import { options, _turn }: Import, file: File) -> Result<Imported> {
        let permit = self.admit(&caller.app, RequestKind::Write).await?;
        let (is_dry_run, on_conflict) = (options.is_dry_run, options.on_conflict);
        let (sheet, Checked { rows, left_out, mut preview }) = self.check_file(caller, file, options).await?;
        let (encoding, ignored_columns) = (sheet.encoding, sheet.header.ignored.clone());
        let (sheet, mut forecast, mut keys_in_use) = (Arc::new(Mutex::new(sheet)), Forecast::default(), 0);
        let tally = if !is_dry_run {
            let turn = self.take_long_write_turn(&caller.app).await?;
            let tally = match self.journal_for(&turn, caller, rows) {
                Some(journal) => self.save_in_steps(journal, &sheet, rows, on_conflict).await,
                None => {
                    let save_at_once = async |work: &mut UnitOfWork<'_>| {
                        let mut writer = BulkWriter::new(on_conflict);
                        save(&sheet, rows, async |chunk| writer.write(work, chunk).await).await
                    };
                    self.write_admitted(&permit, &caller.actor, save_at_once).await
                }
            };
            tally.inspect(|tally| {
                tracing::info!(app = caller.app, created = tally.created, replaced = tally.replaced, "imported a file")
            })?
        } else {
            let mut writer = BulkWriter::new(on_conflict);
            let foresee = async |chunk: &mut [Notification]| {
                follow_contacts(&self.store.reader(), &self.channels, chunk, ContactLock::None).await?;
                let results = writer.dry_run(&self.store.reader(), chunk).await?;
                let written = chunk
                    .iter()
                    .zip(&results)
                    .filter(|(_, it)| matches!(it, RowResult::Created | RowResult::Replaced(_)));
                written.for_each(|(row, _)| forecast.add(row.trigger_time, row.create_time));
                Ok(results)
            };
            save(&sheet, rows, foresee).await.inspect(|_| keys_in_use = writer.keys_in_use)?
        };
        follow_contacts(&self.store.reader(), &self.channels, &mut preview, ContactLock::None).await?;
        Ok(Imported {
            created: tally.created,
            skipped: tally.skipped + left_out.finished + left_out.known,
            finished: left_out.finished,
            known: left_out.known,
            replaced: tally.replaced,
            encoding: (encoding != UTF_8).then(|| encoding.name()),
            ignored_columns,
            forecast,
            keys_in_use,
            preview: is_dry_run.then(|| preview.into_iter().map(|row| StoredNotification::new(row).into()).collect()),
        })
    }

    /// Checks the keys as a dry run does, so that no row is refused after the commit.
    async fn save_in_steps(
        &self,
        mut journal: Journal<'_>,
        sheet: &Arc<Mutex<Sheet<File>>>,
        rows: usize,
        on_conflict: OnConflict,
    ) -> Result<Tally> {
        let (mut writer, replace) = (BulkWriter::new(on_conflict), on_conflict == OnConflict::Replace);
        // A replacement takes several statements of its own.
        let rows_per_step = self.store.rows_per_write() / if replace { 5 } else { 1 };
        let add_steps = async |chunk: &mut [Notification]| {
            for rows in chunk.chunks(rows_per_step) {
                journal.add(Step::Create { rows: rows.to_vec(), replace }).await?;
            }
            writer.dry_run(&self.store.reader(), chunk).await
        };
        save(sheet, rows, add_steps).await?;
        drop(writer);
        journal.commit(async |_| Ok(())).await
    }

    /// Opens the file and checks every row, off this thread, which other requests share.
    async fn check_file(&self, caller: &Caller, file: File, options: Options) -> Result<(Sheet<File>, Checked)> {
        let zone = options.default_zone.clone().unwrap_or_else(|| caller.zone.clone());
        let context =
            Context { priority: Priority::Bulk, zone, ..self.context_with_templates(caller, &caller.app).await? };
        let open = move || {
            let mut sheet = Sheet::open(file, options, context)?;
            sheet.survey().map(|ids| (sheet, ids))
        };
        let (mut sheet, ids) = spawn_blocking(open).await.map_err(Error::internal)??;
        // Only what the caller could have exported counts as known.
        let stored = self.store.reader().statuses(&ids).await?.into_iter();
        sheet.known = stored
            .filter(|(_, app, _)| caller.spans_apps || *app == caller.app)
            .map(|(id, _, status)| (id, status))
            .collect();
        spawn_blocking(move || sheet.check().map(|checked| (sheet, checked))).await.map_err(Error::internal)?
    }
}
