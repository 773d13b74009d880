//! Reads and lists schedules.

use punctual_shared::{
    domain::{calendar::Schedule, quoted},
    store::ScheduleFilter,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::view::ScheduleView;
use crate::{
    admission::Work,
    caller::Caller,
    error::{Error, Result},
    input::read,
    notifications::Paging,
    service::Service,
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ScheduleKey {
    /// Only the one with this key.
    #[serde(default, deserialize_with = "read::name")]
    key: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct SchedulePage {
    items: Vec<ScheduleView>,
    /// The `cursor` of the next page, if there is one.
    next: Option<String>,
}

impl Service {
    pub async fn get_schedule(&self, caller: &Caller, id: &str) -> Result<ScheduleView> {
        Ok(ScheduleView::new(&self.find_schedule(caller, id).await?, self.now()))
    }

    pub async fn list_schedules(
        &self,
        caller: &Caller,
        ScheduleKey { key }: ScheduleKey,
        paging: Paging,
    ) -> Result<SchedulePage> {
        // A key is a name within one app and owner.
        let filter = ScheduleFilter {
            app: (key.is_some() || !caller.spans_apps).then_some(&caller.app),
            owner: (key.is_some() || !caller.owner.is_empty()).then_some(&caller.owner),
            key: key.as_deref(),
            after: paging.cursor(|text| text.parse().ok())?,
        };
        let (_permit, limit) = (self.admit(&caller.app, Work::Read).await?, paging.limit());
        let (schedules, now) = (self.store.reader().schedules(filter, limit + 1).await?, self.now());
        let next = (schedules.len() > limit).then(|| schedules[limit - 1].id.to_string());
        Ok(SchedulePage {
            items: schedules.iter().take(limit).map(|schedule| ScheduleView::new(schedule, now)).collect(),
            next,
        })
    }

    /// A schedule that is not the caller's does not exist.
    pub(super) async fn find_schedule(&self, caller: &Caller, id: &str) -> Result<Schedule> {
        let missing = || Error::not_found(format!("there is no schedule with the id {}", quoted(id)));
        let found = self.store.reader().find_schedule(id.parse().map_err(|_| missing())?).await?;
        found.filter(|schedule| caller.sees(&schedule.app, &schedule.owner)).ok_or_else(missing)
    }
}
