//! Makes a schedule what its key stands for, so that a deployment can declare its schedules each time it starts.

use punctual_shared::domain::{Invalid, Moment, calendar::Schedule};

use super::{
    create::{key_holder, read_new},
    view::ScheduleView,
};
use crate::{
    caller::Caller,
    error::Result,
    input::Object,
    notifications::{Target, Written, context::Context},
    service::Service,
};

impl Service {
    /// A schedule that is paused stays so, or each start of the application would undo an operator's pause.
    pub async fn put_schedule(
        &self,
        caller: &Caller,
        key: &str,
        mut body: Object<'_>,
    ) -> Result<Written<ScheduleView>> {
        if body.text("key").is_some_and(|in_body| in_body != key) {
            return Err(Invalid::new("key", "differs from the key in the path; give only one").into());
        }
        body.set_text("key", key);
        body.remove("status");
        let caller = &Caller { idempotency_key: None, ..caller.clone() };
        if key_holder(&self.store.reader(), caller, Some(key)).await?.is_none() {
            match self.create_schedule(caller, body.clone()).await {
                // Another instance has declared something else a moment ago.
                Err(error) if error.0.code == "key_in_use" => {}
                created => return created,
            }
        }
        let (context, contact) = self.context_of_schedule(caller, &body).await?;
        let replace = |schedule: &mut Schedule, _: Moment| {
            // Read as of the schedule's start, "now" and the count of `every` mean the same in each PUT.
            let mut asked =
                read_new(caller, &body, &Context { now: schedule.create_time, ..context.clone() }, &contact)?;
            if !schedule.is_repeated_by(&asked) {
                asked.definition.timing.resume_after(&schedule.definition.timing);
                schedule.definition = asked.definition;
            }
            Ok(())
        };
        Ok(Written { view: self.change_schedule(caller, Target::Key(key), replace).await?, is_new: false })
    }
}
