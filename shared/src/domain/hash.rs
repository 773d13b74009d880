//! The hash that fits a database's integer.

use aws_lc_rs::digest::{SHA256, digest};

/// The first 8 bytes of the SHA-256. Its values are stored, so it must never change.
pub fn short_hash(bytes: &[u8]) -> i64 {
    let hash = digest(&SHA256, bytes);
    i64::from_be_bytes(std::array::from_fn(|index| hash.as_ref()[index]))
}
