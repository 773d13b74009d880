//! Pauses, resumes, corrects and paces a group. Each writes a row or two, however large the group is.

use punctual_shared::{
    domain::{Body, Invalid, Rate, Rewording, Status, quoted},
    store::{Group, Session, Steering},
};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    change::{Affected, check_choice},
    progress::GroupView,
};
use crate::{
    admission::RequestKind,
    caller::Caller,
    error::{Error, Result},
    input::{Object, read},
    notifications::routing::route,
    service::Service,
    unit_of_work::UnitOfWork,
};

/// New words are tried on this many members from either end of the group.
const SAMPLES: u64 = 10;

/// Null clears `title`, `data` or `rate`.
#[derive(Deserialize, ToSchema)]
#[schema(examples(json!({"content": "Doors open at 19:00.", "rate": "500/s"})))]
pub struct GroupPatch {
    #[serde(default, deserialize_with = "read::title")]
    #[schema(max_length = 1024)]
    title: Option<String>,
    #[serde(default, deserialize_with = "read::content")]
    #[schema(min_length = 1, max_length = 65536)]
    content: Option<String>,
    /// In place of `content`.
    #[serde(default, deserialize_with = "read::name")]
    template: Option<String>,
    /// Replaces the whole `data` of each.
    #[serde(default, deserialize_with = "read::data")]
    #[schema(value_type = Option<Object>)]
    data: Option<String>,
    /// The most attempts that the whole pool makes for the group, per `s`, `m`, `h` or `d`.
    #[serde(default, deserialize_with = "read::parsed")]
    #[schema(value_type = Option<String>, examples("500/s"))]
    rate: Option<Rate>,
}

fn read_patch(body: &Object<'_>) -> Result<(Rewording, Option<Steering>), Invalid> {
    let GroupPatch { title, content, template, data, rate } = body.parse()?;
    let is_given = |name: &str| body.get(name).is_some();
    let text = match (content, template) {
        (Some(_), Some(_)) => return Err(Invalid::new("template", "cannot be given together with content; keep one")),
        (Some(content), None) => Some(Body::Content(content)),
        (None, Some(name)) => Some(Body::Template(name)),
        (None, None) => match ["content", "template"].into_iter().find(|name| is_given(name)) {
            Some(name) => {
                return Err(Invalid::new(name, "cannot be cleared; give a content or a template in its place"));
            }
            None => None,
        },
    };
    let rewording =
        Rewording { title: is_given("title").then_some(title), body: text, data: is_given("data").then_some(data) };
    if rewording.is_empty() && !is_given("rate") {
        return Err(Invalid::new("body", "changes nothing; give any of title, content, template, data and rate"));
    }
    Ok((rewording, is_given("rate").then_some(Steering::SetRate(rate))))
}

impl Service {
    /// No attempt is claimed after the answer. Those that were claimed before it go on.
    pub async fn pause_group(&self, caller: &Caller, name: &str) -> Result<GroupView> {
        self.steer(caller, name, Steering::Pause).await?;
        tracing::info!(app = caller.app, group = name, by = caller.actor, "paused a group");
        self.get_group(caller, name).await
    }

    pub async fn resume_group(&self, caller: &Caller, name: &str) -> Result<GroupView> {
        self.steer(caller, name, Steering::Resume).await?;
        tracing::info!(app = caller.app, group = name, by = caller.actor, "resumed a group");
        self.get_group(caller, name).await
    }

    async fn steer(&self, caller: &Caller, name: &str, steering: Steering) -> Result<()> {
        let permit = self.admit(&caller.app, RequestKind::Read).await?;
        check_choice(&self.store.snapshot().await?, caller, name).await?;
        drop(permit);
        let steer = async |work: &mut UnitOfWork<'_>| {
            work.transaction.lock_groups(&caller.app).await?;
            work.steer_group(caller.group(name), steering).await
        };
        self.write(caller, steer).await
    }

    /// Every attempt that is claimed after the answer has the new words, unless its row is edited or added later.
    pub async fn edit_group(&self, caller: &Caller, name: &str, body: Object<'_>) -> Result<Affected> {
        let ((rewording, steering), group) = (read_patch(&body)?, caller.group(name));
        // The rest of an import that is being carried out would count as added later.
        let _turn = if rewording.is_empty() { None } else { Some(self.take_long_write_turn(&caller.app).await?) };
        let (permit, snapshot) = (self.admit(&caller.app, RequestKind::Read).await?, self.store.snapshot().await?);
        let (schedules, mut owners) = (check_choice(&snapshot, caller, name).await?, Vec::new());
        if !rewording.is_empty() {
            self.check_rewording(&snapshot, caller, name, &rewording).await?;
            owners = snapshot.owners_in_group(group).await?;
        }
        drop((snapshot, permit));
        let edit = async |work: &mut UnitOfWork<'_>| {
            work.transaction.lock_groups(&caller.app).await?;
            work.transaction.correct_group(group, &owners, &rewording).await?;
            if let Some(steering) = steering {
                work.steer_group(group, steering).await?;
            }
            Ok(work.transaction.kept_counts(group).await?)
        };
        let kept = self.write(caller, edit).await?;
        // The others are counted afterwards, which may take long. So none is called affected that had been claimed before.
        let _permit = self.admit(&caller.app, RequestKind::Read).await?;
        let counts = self.store.reader().add_uncounted(group, false, kept).await?;
        let affected = counts.of(&[Status::Pending, Status::Failed]) as usize;
        let uncertain = if rewording.is_empty() { 0 } else { counts.of(&[Status::Sending]) as usize };
        tracing::info!(app = caller.app, group = name, by = caller.actor, affected, uncertain, "changed a group");
        Ok(Affected { affected, uncertain, schedules, ..Affected::default() })
    }

    /// Refuses words that a sample of the group could not be sent with.
    async fn check_rewording(
        &self,
        snapshot: &Session,
        caller: &Caller,
        name: &str,
        rewording: &Rewording,
    ) -> Result<()> {
        let mut samples = snapshot.ends_of_group(caller.group(name), SAMPLES, false).await?;
        samples.retain(|stored| !stored.progress.is_erased);
        if samples.iter().any(|stored| stored.progress.status.is_unsent()) {
            samples.retain(|stored| stored.progress.status.is_unsent());
        }
        let context = self.context_with_templates(caller, &caller.app).await?;
        for mut sample in samples.into_iter().map(|stored| stored.notification) {
            rewording.clone().apply_to(&mut sample);
            route(&mut sample, &context)?;
        }
        Ok(())
    }
}

impl UnitOfWork<'_> {
    /// Refuses to lift for one owner what was said of every owner, since that would go on applying.
    async fn steer_group(&self, group: Group<'_>, steering: Steering) -> Result<()> {
        self.transaction.steer_group(group, steering).await?;
        let hold = self.transaction.group_hold(group).await?;
        let standing = match steering {
            Steering::Resume if hold.is_paused => "is paused",
            Steering::SetRate(None) if hold.rate.is_some() => "has a rate",
            _ => return Ok(()),
        };
        let detail = format!("the group {} {standing} for every owner; add ?owner=* to the URL", quoted(group.name));
        Err(Error::conflict("owner_required", detail))
    }
}
