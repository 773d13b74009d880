//! Chooses the rows that take effect together. No I/O.
//!
//! The waiting rows of one name stay in one batch. After an outage, a `put` that has come due would otherwise be sent
//! while its `cancel` still waits further down the table.

/// A batch ends once its bodies have this many bytes.
const MAX_BYTES: i64 = 4 << 20;

/// A row of `candidates.sql`.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub id: i64,
    /// The id of the first waiting row that has its name.
    pub first_id: i64,
    pub bytes: i64,
}

impl From<(i64, i64, i64)> for Candidate {
    fn from((id, first_id, bytes): (i64, i64, i64)) -> Self {
        Self { id, first_id, bytes }
    }
}

/// The ids of the first `candidates`, which are grouped by name. A name is split only if it fills a batch by itself.
pub(super) fn choose(candidates: &[Candidate], max_rows: usize) -> Vec<i64> {
    let bytes_before = candidates.iter().scan(0, |sum, row| Some(std::mem::replace(sum, *sum + row.bytes)));
    let fitting = bytes_before.take(max_rows).take_while(|bytes| *bytes < MAX_BYTES).count();
    let (batch, rest) = candidates.split_at(fitting);
    let split_name = rest.first().map(|next| next.first_id).filter(|first_id| *first_id != batch[0].first_id);
    batch.iter().filter(|row| Some(row.first_id) != split_name).map(|row| row.id).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_is_bounded_and_splits_only_a_name_that_fills_it() {
        for (candidates, chosen) in [
            (vec![], vec![]),
            (vec![(1, 1, 9), (7, 1, 9), (2, 2, 9), (3, 3, 9)], vec![1, 7, 2]),
            (vec![(1, 1, 9), (7, 1, 9), (2, 2, 9), (8, 2, 9)], vec![1, 7]),
            (vec![(1, 1, 9), (2, 1, 9), (3, 1, 9), (4, 1, 9)], vec![1, 2, 3]),
            (vec![(1, 1, MAX_BYTES), (2, 2, 9)], vec![1]),
            (vec![(1, 1, 9), (2, 2, MAX_BYTES), (3, 2, 9)], vec![1]),
        ] {
            let candidates: Vec<Candidate> = candidates.into_iter().map(Candidate::from).collect();
            assert_eq!(choose(&candidates, 3), chosen);
        }
    }
}
