//! Splits text into rows of cells.
//!
//! The `csv` crate never refuses: there, one stray quote silently swallows the rows that follow. It also counts only
//! LF as a line, and puts no bound on a row. Errors by line need all three.

use std::io::{self, BufRead};

use super::limits::{COLUMNS, ROW_BYTES};

#[derive(Debug)]
pub enum Fault {
    Io(io::Error),
    /// Nothing after it can be trusted.
    Broken {
        line: u64,
        cause: String,
    },
}

/// One row. Its buffers are used again for the next.
#[derive(Default)]
pub struct Record {
    /// Where it starts, from 1.
    pub line: u64,
    /// False if the text ended without a line end.
    pub is_ended: bool,
    bytes: Vec<u8>,
    /// Where each cell ends, and whether it was in quotes.
    ends: Vec<(usize, bool)>,
}

impl Record {
    /// Only quotes keep the space around a cell's text. `None` stands for a cell that is not UTF-8.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = Option<&str>> {
        let mut start = 0;
        self.ends.iter().map(move |&(end, is_quoted)| {
            let text = str::from_utf8(&self.bytes[std::mem::replace(&mut start, end)..end]).ok()?;
            Some(if is_quoted { text } else { text.trim() })
        })
    }

    fn is_blank(&self) -> bool {
        // DOS programs end a file with Ctrl-Z.
        self.cells().all(|cell| cell.is_some_and(|text| matches!(text.trim(), "" | "\u{1a}")))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Start,
    Bare,
    Quoted,
    /// Just after a quote inside quotes, which either closes them or is the first of a pair.
    Quote,
    Closed,
}

pub struct Records<R> {
    text: R,
    separator: u8,
    line: u64,
    after_cr: bool,
}

impl<R: BufRead> Records<R> {
    pub fn new(text: R, separator: u8) -> Self {
        Self { text, separator, line: 1, after_cr: false }
    }

    /// Reads the next row that has anything in it, and says whether there was one.
    pub fn read(&mut self, record: &mut Record) -> Result<bool, Fault> {
        loop {
            self.read_any(record)?;
            if !record.is_blank() || !record.is_ended {
                return Ok(!record.is_blank());
            }
        }
    }

    fn read_any(&mut self, record: &mut Record) -> Result<(), Fault> {
        record.bytes.clear();
        record.ends.clear();
        (record.line, record.is_ended) = (self.line, false);
        let line = self.line;
        let broken = |cause: &str| Err(Fault::Broken { line, cause: cause.into() });
        let mut state = State::Start;
        while !record.is_ended {
            let block = self.text.fill_buf().map_err(Fault::Io)?;
            if block.is_empty() {
                if state == State::Quoted {
                    return broken("opens a quote that is never closed; write a quote inside a cell twice (\"\")");
                }
                record.ends.push((record.bytes.len(), matches!(state, State::Quote | State::Closed)));
                break;
            }
            let mut used = 0;
            while let (false, Some(&byte)) = (record.is_ended, block.get(used)) {
                used += 1;
                let completes_crlf = std::mem::replace(&mut self.after_cr, byte == b'\r') && byte == b'\n';
                let ends_line = matches!(byte, b'\r' | b'\n') && !completes_crlf;
                self.line += u64::from(ends_line);
                state = match (state, byte) {
                    (State::Quoted, b'"') => State::Quote,
                    (State::Quoted, _) | (State::Quote, b'"') => {
                        record.bytes.push(byte);
                        State::Quoted
                    }
                    _ if completes_crlf => state,
                    _ if ends_line || byte == self.separator => {
                        record.ends.push((record.bytes.len(), matches!(state, State::Quote | State::Closed)));
                        record.is_ended = ends_line;
                        State::Start
                    }
                    (State::Start, b' ') => State::Start,
                    (State::Start, b'"') => State::Quoted,
                    (State::Quote | State::Closed, b' ' | b'\t') => State::Closed,
                    (State::Quote | State::Closed, _) => {
                        return broken(
                            "has text after a closing quote; \
                             put the whole cell in quotes, and write a quote inside it twice (\"\")",
                        );
                    }
                    (State::Start | State::Bare, _) => {
                        record.bytes.push(byte);
                        State::Bare
                    }
                };
            }
            self.text.consume(used);
            if record.bytes.len() > ROW_BYTES {
                return broken(&format!("is over the limit of {} MiB; is a quote not closed?", ROW_BYTES >> 20));
            } else if record.ends.len() > COLUMNS {
                return broken(&format!("has more than the limit of {COLUMNS} cells"));
            }
        }
        Ok(())
    }
}
