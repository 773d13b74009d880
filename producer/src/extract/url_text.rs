//! Checks the percent-encoded text of a path or a query.

use percent_encoding::percent_decode_str;
use punctual_shared::domain::Invalid;

/// Bytes that are not UTF-8 would all read as U+FFFD, and so make one name of many.
pub(super) fn require_utf8(field: &str, encoded: &str) -> Result<(), Invalid> {
    percent_decode_str(encoded).decode_utf8().map(drop).map_err(|_| Invalid::new(field, "is not percent-encoded UTF-8"))
}
