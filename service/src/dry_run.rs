//! Says what a write would do, and does not do it.

use punctual_shared::domain::Moment;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::input::read;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct DryRun {
    /// Only says what would happen.
    #[serde(deserialize_with = "read::flag")]
    pub dry_run: bool,
}

/// The times that the rows of a dry run would have. All three are left out if there would be no rows.
#[derive(Default, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Forecast {
    #[serde(skip_serializing_if = "Option::is_none")]
    first_trigger_time: Option<Moment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_trigger_time: Option<Moment>,
    /// How many would have a time that has passed, and so be sent or expire at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    past: Option<usize>,
}

impl Forecast {
    pub fn add(&mut self, trigger_time: Moment, now: Moment) {
        self.first_trigger_time = self.first_trigger_time.into_iter().chain([trigger_time]).min();
        self.last_trigger_time = self.last_trigger_time.max(Some(trigger_time));
        *self.past.get_or_insert(0) += usize::from(trigger_time < now);
    }
}
