//! What was sent and failed lately, and what is coming, as a chart shows it.

use punctual_shared::{
    domain::Moment,
    store::insight::{ActivityBucket, Buckets},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{admission::RequestKind, caller::Caller, error::Result, input::read, service::Service};

/// The buckets before the one that holds the present.
const PAST_BUCKETS: i64 = 40;
const BUCKETS: i64 = 60;

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct ActivityOptions {
    /// The length of a bucket, from 1 to 86400. The default is 60.
    #[serde(default, deserialize_with = "read::seconds_of_day")]
    step_seconds: Option<i64>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    time: Moment,
    step_seconds: i64,
    buckets: Vec<ActivityBucket>,
}

impl Service {
    pub async fn activity(&self, caller: &Caller, options: ActivityOptions) -> Result<Activity> {
        let (_permit, step_seconds) =
            (self.admit(&caller.app, RequestKind::Read).await?, options.step_seconds.unwrap_or(60));
        let (time, step_ms) = (self.now(), step_seconds * 1000);
        // Aligned, so that a bucket keeps its rows from one request to the next.
        let start = Moment((time.0 / step_ms - PAST_BUCKETS) * step_ms);
        Ok(Activity {
            time,
            step_seconds,
            buckets: self.store.reader().activity(Buckets { start, step_ms, count: BUCKETS }).await?,
        })
    }
}
