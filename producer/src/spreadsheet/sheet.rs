//! A file whose form is known, and whose rows can be read as often as needed. All of it blocks.

use std::{
    io::{self, Read, Seek},
    ops::ControlFlow,
};

use encoding_rs::{Encoding, UTF_8};
use punctual_shared::{
    notification::{Entry, Invalid},
    rules::DateOrder,
};

use super::{
    encoding::{self, decoded},
    header::{Candidate, Header, SEPARATORS},
    limits::{FILE_BYTES, ROWS, ROWS_TO_HEADER},
    records::{Fault, Record, Records},
    row::{self, WHOLE_ROW},
};
use crate::{
    draft::{Context, Draft},
    limits::LISTED_ERRORS,
    problem::{ItemError, Problem},
    request::Given,
};

const PREVIEW_ROWS: usize = 10;

#[derive(Default)]
pub struct Options {
    pub defaults: Draft,
    pub date_order: Option<DateOrder>,
    pub encoding: Option<&'static Encoding>,
    /// From the request's content type.
    pub charset: Option<&'static Encoding>,
    pub ignore: Vec<String>,
    /// A row that has no key gets this one and its index.
    pub idempotency_key: Option<String>,
}

pub struct Sheet<F> {
    file: F,
    options: Options,
    context: Context,
    separator: u8,
    pub encoding: &'static Encoding,
    pub header: Header,
}

pub struct Checked {
    pub rows: u64,
    pub preview: Vec<Entry>,
}

impl<F: Read + Seek> Sheet<F> {
    pub fn open(mut file: F, options: Options, context: Context) -> Result<Self, Problem> {
        let malformed = |detail: String| Problem::bad_request("malformed_csv", detail);
        let mut start = Vec::new();
        file.rewind().and_then(|()| file.by_ref().take(1024).read_to_end(&mut start)).map_err(Problem::internal)?;
        if start.is_empty() {
            return Err(malformed("the file is empty; it needs a header such as content,triggerTime".into()));
        } else if let Some(format) = encoding::foreign_format(&start) {
            return Err(malformed(format!("the file is {format}; save it as CSV UTF-8")));
        }
        let encoding =
            encoding::detect(&mut file, &start, options.encoding, options.charset).map_err(Problem::internal)?;
        let mut candidates = Vec::new();
        for separator in SEPARATORS {
            candidates.extend(Candidate::best(decoded(&mut file, encoding).map_err(Problem::internal)?, separator));
        }
        let Some(best) = candidates.into_iter().min_by_key(|row| (usize::MAX - row.score, row.line)) else {
            return Err(malformed(format!(
                "none of the first {ROWS_TO_HEADER} rows is a header that names fields, such as content,triggerTime,to"
            )));
        };
        let (separator, line) = (best.separator, best.line);
        let header = best.into_header(&options.ignore);
        let header = header.map_err(|cause| malformed(format!("the header on line {line} {cause}")))?;
        let has = |field| header.fields.contains(&Some(field));
        let missing = if !has("content") && options.defaults.content.is_none() {
            "content"
        } else if !has("triggerTime") && !has("delay") && !options.defaults.has_time() {
            "triggerTime or delay"
        } else {
            return Ok(Self { file, options, context, separator, encoding, header });
        };
        Err(malformed(format!(
            "the header on line {line} has no column {missing}; add one, or give it as an option for all rows"
        )))
    }

    /// Reads every row, or stops once it has enough errors to list.
    pub fn check(&mut self) -> Result<Checked, Problem> {
        // Counting is many times quicker than checking, so a file that is too long hears of it first.
        if self.has_too_many_rows().map_err(Problem::internal)? {
            return Err(Problem::too_large(format!("the file has more than the limit of {ROWS} rows; split it")));
        }
        let (mut checked, mut errors, mut bytes) = (Checked { rows: 0, preview: Vec::new() }, Vec::new(), 0);
        let read = self.for_each(|line, entry| {
            checked.rows += 1;
            match entry {
                Ok(entry) => {
                    bytes += entry.notification.text_bytes() as u64;
                    if checked.preview.len() < PREVIEW_ROWS {
                        checked.preview.push(entry);
                    }
                }
                Err(invalid) => errors.push(ItemError {
                    index: None,
                    line: Some(line),
                    detail: invalid.to_string(),
                    field: invalid.field,
                }),
            }
            if errors.len() < LISTED_ERRORS && bytes <= FILE_BYTES {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        read.map_err(Problem::internal)?;
        if let Some(ItemError { line: Some(line), detail, .. }) = errors.first() {
            let wrong = match errors.len() {
                1 => "a row is wrong".into(),
                LISTED_ERRORS => format!("at least {LISTED_ERRORS} rows are wrong"),
                count => format!("{count} rows are wrong"),
            };
            let detail = format!("nothing was saved, as {wrong}; line {line}, {detail}");
            Err(Problem::bad_request("invalid_rows", detail).with_errors(errors))
        } else if bytes > FILE_BYTES {
            let most = FILE_BYTES >> 30;
            Err(Problem::too_large(format!("with its defaults filled in, the file is over {most} GiB; split it")))
        } else if checked.rows == 0 {
            let detail = format!("the file has no rows below its header on line {}", self.header.line);
            Err(Problem::bad_request("malformed_csv", detail))
        } else {
            Ok(checked)
        }
    }

    /// Gives `take` each row with its line. A broken row is the last.
    pub fn for_each(&mut self, mut take: impl FnMut(u64, Result<Entry, Invalid>) -> ControlFlow<()>) -> io::Result<()> {
        let Self { options, header, context, .. } = self;
        let mut records = Records::new(decoded(&mut self.file, self.encoding)?, self.separator);
        let (mut record, mut index) = (Record::default(), 0);
        loop {
            match records.read(&mut record) {
                Ok(true) if record.line == header.line => continue,
                Ok(true) => {}
                Ok(false) => return Ok(()),
                Err(Fault::Io(error)) => return Err(error),
                Err(Fault::Broken { line, cause }) => {
                    let _ = take(line, Err(Invalid::new(WHOLE_ROW, cause)));
                    return Ok(());
                }
            }
            let draft = row::read(&record, header, options.date_order, self.encoding != UTF_8);
            if record.line < header.line {
                // Sorting a sheet can move its header down. A title or an export's own date is not in the future.
                let entry = draft.ok().filter(Draft::has_time).map(|draft| draft.or(&options.defaults).finish(context));
                let reason = format!("looks like a notification, but is above the header on line {}", header.line);
                if matches!(entry, Some(Ok(entry)) if entry.notification.trigger_time > context.now)
                    && take(record.line, Err(Invalid::new(WHOLE_ROW, reason))).is_break()
                {
                    return Ok(());
                }
                continue;
            }
            let entry = draft.and_then(|draft| {
                let mut draft = draft.or(&options.defaults);
                if let (None, Some(key)) = (&draft.key, &options.idempotency_key) {
                    draft.set("key", Given::Text(&format!("{key}#{index}")))?;
                }
                finish(draft, context)
            });
            index += 1;
            if take(record.line, entry).is_break() {
                return Ok(());
            }
        }
    }

    fn has_too_many_rows(&mut self) -> io::Result<bool> {
        let mut records = Records::new(decoded(&mut self.file, self.encoding)?, self.separator);
        let (mut record, mut rows) = (Record::default(), 0);
        while rows <= ROWS && matches!(records.read(&mut record), Ok(true)) {
            rows += u64::from(record.line > self.header.line);
        }
        Ok(rows > ROWS)
    }
}

/// The examples that [`Draft::finish`] gives for a missing field are JSON.
fn finish(draft: Draft, context: &Context) -> Result<Entry, Invalid> {
    if draft.content.is_none() {
        Err(Invalid::new("content", "is empty; fill it in, or remove the row"))
    } else if !draft.has_time() {
        Err(Invalid::new("triggerTime", "is empty; write a time like 2027-03-01 09:00, or a delay like 90s"))
    } else {
        draft.finish(context)
    }
}
