//! What a process tells every consumer about rows that no broker will bring.

use serde::{Deserialize, Serialize};

use crate::domain::Moment;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Announcement {
    /// Some rows come due in this span.
    Due { from: Moment, until: Moment },
    /// Says nothing, but proves to a listener that it can hear.
    Echo,
}

impl Announcement {
    /// Stands for announcements that were missed or cannot be read.
    pub(super) fn anything() -> Self {
        Self::Due { from: Moment(0), until: Moment::system_now() }
    }
}
