//! CSV in and out. How a file's text is read is tested beside the reader.

mod conflicts;
mod export;
mod limits;
mod long_writes;
mod rows;

use testbed::{Api, Request, Stack};

const BINARY: &str = env!("CARGO_BIN_EXE_punctual");

fn import(api: &Api, file: impl Into<Vec<u8>>) -> Request {
    api.request("POST", "/api/notifications/import").header("content-type", "text/csv").body(file.into())
}

/// Rows with the keys `k0`, `k1` and so on.
fn keyed_rows(count: usize) -> String {
    (0..count).fold("content,delay,key\n".into(), |file, index| file + &format!("Row {index},2d,k{index}\n"))
}

async fn stored(stack: &Stack) -> i64 {
    stack.database().number("SELECT count(*) FROM notification").await
}
