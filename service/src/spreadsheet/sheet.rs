//! A file whose form is known, and whose rows can be read as often as needed. All of it blocks.

use std::{
    collections::HashMap,
    io::{self, Read, Seek},
    ops::ControlFlow,
};

use encoding_rs::{Encoding, UTF_8};
use punctual_shared::domain::{Invalid, Notification, NotificationId, Status};

use super::{
    encoding::{self, decoded},
    header::{Candidate, Header, SEPARATORS},
    limits::{FILE_BYTES, ROWS, ROWS_TO_HEADER},
    omissions::{check_edit_of_export, check_recipient, check_zone},
    options::Options,
    records::{Fault, Record, Records},
    row::{self, WHOLE_ROW},
};
use crate::{
    error::{Error, ItemError, Result},
    limits::LISTED_ERRORS,
    notifications::{NotificationFields, OnConflict, bulk::validate_row, context::Context},
};

const PREVIEW_ROWS: usize = 10;

pub struct Sheet<F> {
    file: F,
    options: Options,
    context: Context,
    separator: u8,
    pub encoding: &'static Encoding,
    pub header: Header,
    /// The status of each notification whose id is in the file.
    pub known: HashMap<NotificationId, Status>,
}

/// The rows of an export that are not scheduled again.
#[derive(Clone, Copy, Debug, Default)]
pub struct LeftOut {
    /// The file says that they are no longer PENDING.
    pub finished: usize,
    /// They are stored already.
    pub known: usize,
}

#[derive(Default)]
pub struct Checked {
    /// Without those that are left out.
    pub rows: usize,
    pub left_out: LeftOut,
    pub preview: Vec<Notification>,
}

impl<F: Read + Seek> Sheet<F> {
    pub fn open(mut file: F, options: Options, context: Context) -> Result<Self> {
        let malformed = |detail: String| Error::invalid("malformed_csv", detail);
        let mut start = Vec::new();
        file.rewind().and_then(|()| file.by_ref().take(1024).read_to_end(&mut start)).map_err(Error::internal)?;
        if start.is_empty() {
            return Err(malformed("the file is empty; it needs a header such as content,triggerTime".into()));
        } else if let Some(format) = encoding::foreign_format(&start) {
            return Err(malformed(format!("the file is {format}; save it as CSV UTF-8")));
        }
        let encoding = Encoding::for_bom(&start).map(|(encoding, _)| encoding).or(options.encoding).unwrap_or(UTF_8);
        let mut candidates = Vec::new();
        for separator in SEPARATORS {
            candidates.extend(Candidate::best(decoded(&mut file, encoding).map_err(Error::internal)?, separator));
        }
        let Some(best) = candidates.into_iter().min_by_key(|row| (usize::MAX - row.score, row.line)) else {
            return Err(malformed(format!(
                "none of the first {ROWS_TO_HEADER} rows is a header that names fields, such as content,triggerTime,to; \
                 if the file is not {}, name its encoding with an option such as encoding=utf-16le",
                encoding.name()
            )));
        };
        let (separator, line) = (best.separator, best.line);
        let header = best.into_header(&options.ignore);
        let header = header.map_err(|cause| malformed(format!("the header on line {line} {cause}")))?;
        let has = |field| header.fields.contains(&Some(field));
        let NotificationFields { content, template, data, .. } = &options.defaults;
        let has_words = ["content", "template", "data"].into_iter().any(has)
            || [content, template, data].iter().any(|it| it.is_some());
        let missing = if !has_words {
            "content"
        } else if !has("triggerTime") && !has("delay") && !options.defaults.has_time() {
            "triggerTime or delay"
        } else {
            return Ok(Self { file, options, context, separator, encoding, header, known: HashMap::new() });
        };
        Err(malformed(format!(
            "the header on line {line} has no column {missing}; add one, or give it as an option for all rows"
        )))
    }

    /// Refuses a file that is too long, which is many times quicker than to check it, and returns the ids in it.
    pub fn survey(&mut self) -> Result<Vec<NotificationId>> {
        let text = decoded(&mut self.file, self.encoding).map_err(Error::internal)?;
        let (mut records, mut record) = (Records::new(text, self.separator), Record::default());
        let (mut rows, mut ids) = (0, Vec::new());
        while matches!(records.read(&mut record), Ok(true)) {
            rows += usize::from(record.line > self.header.line);
            ids.extend(exported_id(&record, &self.header));
            if rows > ROWS {
                return Err(Error::too_large(format!("the file has more than the limit of {ROWS} rows; split it")));
            }
        }
        Ok(ids)
    }

    /// Reads every row, or stops once it has enough errors to list.
    pub fn check(&mut self) -> Result<Checked> {
        let (mut checked, mut errors, mut bytes) = (Checked::default(), Vec::new(), 0);
        let read = self.for_each(|line, notification| {
            checked.rows += 1;
            match notification {
                Ok(notification) => {
                    bytes += notification.text_bytes() as u64;
                    if checked.preview.len() < PREVIEW_ROWS {
                        checked.preview.push(notification);
                    }
                }
                Err(invalid) => errors.push(ItemError::at_line(line, invalid)),
            }
            if errors.len() < LISTED_ERRORS && bytes <= FILE_BYTES {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        checked.left_out = read.map_err(Error::internal)?;
        if !errors.is_empty() {
            let wrong = match errors.len() {
                1 => "a row is wrong".into(),
                LISTED_ERRORS => format!("at least {LISTED_ERRORS} rows are wrong"),
                count => format!("{count} rows are wrong"),
            };
            Err(Error::invalid("invalid_rows", format!("nothing was saved, as {wrong}")).with_items(errors))
        } else if bytes > FILE_BYTES {
            let most = FILE_BYTES >> 30;
            Err(Error::too_large(format!("with its defaults filled in, the file is over {most} GiB; split it")))
        } else if checked.rows + checked.left_out.finished + checked.left_out.known == 0 {
            let detail = format!("the file has no rows below its header on line {}", self.header.line);
            Err(Error::invalid("malformed_csv", detail))
        } else {
            Ok(checked)
        }
    }

    /// Gives `take` each row that is not left out, with its line. A broken row is the last.
    pub fn for_each(
        &mut self,
        mut take: impl FnMut(u64, Result<Notification, Invalid>) -> ControlFlow<()>,
    ) -> io::Result<LeftOut> {
        let Self { options, header, context, known, .. } = self;
        // Each reading of the file has the same budget, so a file that has passed the check also passes when it is saved.
        context.render_budget = Default::default();
        let mut records = Records::new(decoded(&mut self.file, self.encoding)?, self.separator);
        let (mut record, mut indexes, mut left_out) = (Record::default(), 0.., LeftOut::default());
        loop {
            match records.read(&mut record) {
                Ok(true) if record.line == header.line => continue,
                Ok(true) => {}
                Ok(false) => return Ok(left_out),
                Err(Fault::Io(error)) => return Err(error),
                Err(Fault::Broken { line, cause }) => {
                    let _ = take(line, Err(Invalid::new(WHOLE_ROW, cause)));
                    return Ok(left_out);
                }
            }
            let fields = row::read(&record, header, options.date_order, self.encoding != UTF_8);
            if record.line < header.line {
                // Sorting a sheet can move its header down. A title or an export's own date is not in the future.
                let notification = fields
                    .ok()
                    .filter(NotificationFields::has_time)
                    .map(|fields| fields.or(&options.defaults).validate(context));
                let reason = format!("looks like a notification, but is above the header on line {}", header.line);
                if matches!(notification, Some(Ok(notification)) if notification.trigger_time > context.now)
                    && take(record.line, Err(Invalid::new(WHOLE_ROW, reason))).is_break()
                {
                    return Ok(left_out);
                }
                continue;
            }
            let index = indexes.next().unwrap_or_default();
            // A row that is stored and waiting may still be corrected by its key.
            let corrects =
                options.on_conflict == OnConflict::Replace && fields.as_ref().is_ok_and(|it| it.key.is_some());
            let stored = exported_id(&record, header).and_then(|id| known.get(&id));
            if let Err(invalid) = check_edit_of_export(&record, header, stored.copied(), options.on_conflict, corrects)
            {
                if take(record.line, Err(invalid)).is_break() {
                    return Ok(left_out);
                }
                continue;
            } else if is_exported_as_finished(&record, header) {
                left_out.finished += 1;
                continue;
            } else if stored.is_some_and(|status| !(corrects && *status == Status::Pending)) {
                left_out.known += 1;
                continue;
            }
            let notification = fields.and_then(|fields| {
                check_zone(&fields, &options.defaults, &record, header)?;
                let has_own_recipient = fields.to.is_some();
                let fields = fields.or(&options.defaults);
                check_recipient(&fields, has_own_recipient, &record, header)?;
                check_required(&fields)?;
                validate_row(fields, index, options.idempotency_key.as_deref(), context)
            });
            if take(record.line, notification).is_break() {
                return Ok(left_out);
            }
        }
    }
}

fn exported_id(record: &Record, header: &Header) -> Option<NotificationId> {
    record.cells().nth(header.id_column?)??.parse().ok()
}

/// One that was SENDING counts too, as it may have arrived. Only an export's own spelling counts, because a sheet of
/// orders may have a status `Sent` of its own.
fn is_exported_as_finished(record: &Record, header: &Header) -> bool {
    let cell = header.status_column.and_then(|index| record.cells().nth(index)?);
    Status::ALL.iter().any(|status| *status != Status::Pending && Some(status.as_str()) == cell)
}

/// Says in a file's terms what is missing. The examples that validation gives are JSON.
fn check_required(fields: &NotificationFields) -> Result<(), Invalid> {
    if fields.content.is_none() && fields.template.is_none() && fields.data.is_none() {
        Err(Invalid::new("content", "is empty; fill it in, or remove the row"))
    } else if !fields.has_time() {
        Err(Invalid::new("triggerTime", "is empty; write a time like 2027-03-01 09:00, or a delay like 90s"))
    } else {
        Ok(())
    }
}
