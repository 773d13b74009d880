//! The most that a file may hold. `docs/import.md` states the same figures.

pub const ROWS: usize = 1_000_000;
/// Also with the defaults filled into every row.
pub const FILE_BYTES: u64 = 1 << 30;
pub const ROW_BYTES: usize = 1 << 20;
/// The width of a sheet in Excel, which pads every row to the last column that was ever touched.
pub const COLUMNS: usize = 16_384;
/// The header is looked for in this many rows.
pub const ROWS_TO_HEADER: usize = 50;
