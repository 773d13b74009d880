//! Which of a destination's notifications go first.

use std::{
    ops::{Index, IndexMut},
    str::FromStr,
};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
pub enum Priority {
    /// The default for a notification that was made by itself.
    #[default]
    #[serde(rename = "high")]
    Single,
    /// The default for a row of a batch or an import, and for one of many firings that share a moment. It goes second.
    #[serde(rename = "low")]
    Bulk,
}

impl Priority {
    pub const ALL: [Self; 2] = [Self::Single, Self::Bulk];

    /// The database and the broker's messages hold a priority as the flag `bulk`.
    pub fn from_bulk(bulk: bool) -> Self {
        if bulk { Self::Bulk } else { Self::Single }
    }

    pub fn is_bulk(self) -> bool {
        self == Self::Bulk
    }

    /// The part of a cap that this priority may use. Bulk leaves a quarter, so that a single notification finds room.
    /// Under a cap for the whole pool, bulk may take every place while its sends are so quick that one is soon free.
    pub fn share_of(self, cap: usize) -> usize {
        if self.is_bulk() { (cap - cap.div_ceil(4)).max(1) } else { cap }
    }
}

impl FromStr for Priority {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "high" => Ok(Self::Single),
            "low" => Ok(Self::Bulk),
            _ => Err("must be high or low".into()),
        }
    }
}

/// One value for each priority.
#[derive(Debug, Default)]
pub struct PerPriority<T> {
    pub single: T,
    pub bulk: T,
}

impl<T> Index<Priority> for PerPriority<T> {
    type Output = T;

    fn index(&self, priority: Priority) -> &T {
        if priority.is_bulk() { &self.bulk } else { &self.single }
    }
}

impl<T> IndexMut<Priority> for PerPriority<T> {
    fn index_mut(&mut self, priority: Priority) -> &mut T {
        if priority.is_bulk() { &mut self.bulk } else { &mut self.single }
    }
}
