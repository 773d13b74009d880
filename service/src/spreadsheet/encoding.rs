//! Reads a file as text. Its encoding is never guessed, because a wrong guess sends garbled words.

use std::io::{self, BufRead, BufReader, Read, Seek};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

const BLOCK_BYTES: usize = 64 << 10;

/// Follows the name of a cell that cannot be decoded.
pub const NOT_TEXT: &str = "has bytes that are not text in the file's encoding; \
    save the file as CSV UTF-8, or name its encoding with an option such as encoding=gbk";

/// What a file with this start is, if it is nothing that can be read as CSV.
pub fn foreign_format(start: &[u8]) -> Option<&'static str> {
    match start {
        [b'P', b'K', 3, 4, ..] => Some("a workbook (.xlsx, .ods, .numbers) or a ZIP archive"),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => Some("an Excel workbook (.xls)"),
        [0x1f, 0x8b, ..] => Some("compressed with gzip"),
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Some("UTF-32"),
        _ => None,
    }
}

/// The file from its start as UTF-8, with no mark. Bad UTF-8 is passed on; other bad bytes become U+FFFD.
pub fn decoded<'a>(file: &'a mut (impl Read + Seek), encoding: &'static Encoding) -> io::Result<impl BufRead + 'a> {
    file.rewind()?;
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(Some(encoding).filter(|encoding| *encoding != UTF_8)).utf8_passthru(true).strip_bom(true);
    Ok(BufReader::with_capacity(BLOCK_BYTES, builder.build(file)))
}
