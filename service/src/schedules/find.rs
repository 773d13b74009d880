//! Reads and lists schedules.

use punctual_shared::{
    domain::{calendar::Schedule, quoted},
    store::{ScheduleFilter, StoredSchedule},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::view::ScheduleView;
use crate::{
    admission::RequestKind,
    caller::{Caller, OwnerChoice},
    error::{Error, Result},
    input::read,
    notifications::{Paging, Target},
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
    pub async fn get_schedule(&self, caller: &Caller, target: Target<'_>) -> Result<ScheduleView> {
        Ok(ScheduleView::of_stored(self.find_schedule(caller, target).await?, self.now()))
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
            owner: caller
                .owner_filter()
                .or((key.is_some() && caller.owner_choice == OwnerChoice::Unsaid).then_some("")),
            key: key.as_deref(),
            after: paging.cursor(|text| text.parse().ok())?,
        };
        let (_permit, limit) = (self.admit(&caller.app, RequestKind::Read).await?, paging.limit());
        let (schedules, now) = (self.store.reader().schedules(filter, limit + 1).await?, self.now());
        let (has_more, stored) = (schedules.len() > limit, schedules.into_iter().take(limit));
        let items: Vec<ScheduleView> = stored.map(|stored| ScheduleView::of_stored(stored, now)).collect();
        Ok(SchedulePage { next: items.last().filter(|_| has_more).map(|last| last.id.to_string()), items })
    }

    /// A schedule that is not the caller's does not exist.
    pub(super) async fn find_schedule(&self, caller: &Caller, target: Target<'_>) -> Result<StoredSchedule> {
        let id = match target {
            Target::Id(id) => id,
            Target::Key(key) => {
                let filter =
                    ScheduleFilter { app: Some(&caller.app), owner: Some(&caller.owner), key: Some(key), after: None };
                let found = self.store.reader().schedules(filter, 1).await?.pop();
                return found
                    .ok_or_else(|| Error::not_found(format!("there is no schedule with the key {}", quoted(key))));
            }
        };
        let missing = || Error::not_found(format!("there is no schedule with the id {}", quoted(id)));
        let found = self.store.reader().find_schedule(id.parse().map_err(|_| missing())?).await?;
        let is_seen = |stored: &StoredSchedule| match stored {
            Ok(schedule) => caller.sees(&schedule.app, &schedule.owner),
            Err(schedule) => caller.sees(&schedule.app, &schedule.owner),
        };
        found.filter(is_seen).ok_or_else(missing)
    }
}

/// For whatever needs a schedule's definition.
pub(super) fn readable(stored: StoredSchedule) -> Result<Schedule> {
    stored.map_err(|it| {
        Error::conflict("unreadable", format!("the schedule {} can only be deleted, as {}", it.id, it.cause))
    })
}
