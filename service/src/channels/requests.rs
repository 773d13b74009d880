//! Lists, reads, puts and deletes channels.

use punctual_channels::{ChannelInfo, split_secrets};
use punctual_shared::{
    domain::{DestinationId, Invalid, Lane, NameHash, Scope, quoted},
    store::StoredChannel,
};
use toml::Table;

use super::view::{ChannelList, ChannelView};
use crate::{
    admission::RequestKind,
    caller::Caller,
    error::{Error, Result},
    input::Object,
    limits,
    notifications::Written,
    service::Service,
    unit_of_work::UnitOfWork,
};

impl Service {
    /// The admin, having named no app, also sees the configured channels that are kept for other apps.
    pub fn list_channels(&self, caller: &Caller) -> ChannelList {
        let mut channels = self.channels.of(&caller.app).describe();
        if caller.spans_apps {
            channels.extend(self.channels.of_operator().describe());
            channels.sort_by(|a, b| a.name.cmp(&b.name));
            channels.dedup_by(|a, b| a.name == b.name);
        }
        ChannelList { items: channels.into_iter().map(Into::into).collect() }
    }

    pub async fn get_channel(&self, caller: &Caller, name: &str) -> Result<ChannelView> {
        let info = self.usable_channel(caller, name).await?;
        Ok(ChannelView::new(info, self.store.reader().find_channel(&caller.app, name).await?))
    }

    /// Every attempt that is claimed after the answer uses the new settings.
    pub async fn put_channel(&self, caller: &Caller, name: &str, body: Object<'_>) -> Result<Written<ChannelView>> {
        let permit = self.admit(&caller.app, RequestKind::Write).await?;
        if self.visible_channel(caller, name).await?.is_some_and(|channel| !channel.is_own) {
            return Err(not_own(name));
        }
        let settings = read_settings(body)?;
        self.channels
            .check_own(&caller.app, name, &settings)
            .map_err(|error| Error::invalid("invalid_channel", format!("{error:#}")))?;
        let channel = self.to_store(&caller.app, name, settings)?;
        let save = async |work: &mut UnitOfWork<'_>| {
            let is_new = work.transaction.save_channel(channel.clone()).await?;
            if work.transaction.count_channels(&caller.app).await? > limits::CHANNELS as u64 {
                return Err(Error::conflict(
                    "too_many_channels",
                    format!("an app may have {} channels; delete one first", limits::CHANNELS),
                ));
            }
            Ok(is_new)
        };
        let is_new = self.write_admitted(&permit, &caller.actor, save).await?;
        self.end_outage(&caller.app, name).await?;
        tracing::info!(app = caller.app, channel = name, by = caller.actor, "saved a channel");
        Ok(Written { view: self.get_channel(caller, name).await?, is_new })
    }

    pub async fn delete_channel(&self, caller: &Caller, name: &str) -> Result<ChannelView> {
        let view = ChannelView::new(
            self.own_channel(caller, name).await?,
            self.store.reader().find_channel(&caller.app, name).await?,
        );
        let delete = async |work: &mut UnitOfWork<'_>| {
            if work.transaction.is_channel_in_use(&caller.app, name).await? {
                return Err(Error::conflict("in_use", "notifications wait for this channel; cancel those first"));
            }
            Ok(work.transaction.delete_channel(&caller.app, name).await?)
        };
        self.write(caller, delete).await?;
        tracing::info!(app = caller.app, channel = name, by = caller.actor, "deleted a channel");
        Ok(self.load_channels().await.map(|()| view)?)
    }

    /// Lets what waits for an app's own channel be tried again.
    pub(super) async fn end_outage(&self, app: &str, name: &str) -> Result<()> {
        let lane = Lane { app: NameHash::of(app), target: DestinationId::of_own_channel(app, name), ..Lane::default() };
        self.store.resume_scopes(&lane.scopes().collect::<Vec<_>>()).await?;
        self.timer.arm(self.store.reader().first_due_behind(Scope::of_every_app(lane.target)).await?);
        Ok(())
    }

    async fn visible_channel(&self, caller: &Caller, name: &str) -> Result<Option<ChannelInfo>> {
        self.load_channels().await?;
        Ok(self.channels.of(&caller.app).describe().into_iter().find(|channel| channel.name == name))
    }

    pub(super) async fn usable_channel(&self, caller: &Caller, name: &str) -> Result<ChannelInfo> {
        self.visible_channel(caller, name).await?.ok_or_else(|| missing(name))
    }

    pub(super) async fn own_channel(&self, caller: &Caller, name: &str) -> Result<ChannelInfo> {
        let channel = self.usable_channel(caller, name).await?;
        if channel.is_own { Ok(channel) } else { Err(not_own(name)) }
    }

    fn to_store(&self, app: &str, name: &str, settings: Table) -> Result<StoredChannel> {
        let (shown, secrets) = split_secrets(settings);
        let hidden: Vec<&str> = secrets.keys().map(String::as_str).collect();
        let cipher = self.channel_cipher(app, name).filter(|_| !hidden.is_empty());
        if cipher.is_none() && !hidden.is_empty() {
            let detail = format!(
                "{} would be stored unencrypted; the operator must set PUNCTUAL_SECRET_KEY",
                hidden.join(" and ")
            );
            return Err(Error::invalid("secret_key_required", detail));
        }
        let plain = serde_json::to_vec(&secrets).map_err(Error::internal)?;
        Ok(StoredChannel {
            app: app.into(),
            name: name.into(),
            version: 0,
            update_time: self.now().0,
            settings: serde_json::to_string(&shown).map_err(Error::internal)?,
            hidden: serde_json::to_string(&hidden).map_err(Error::internal)?,
            secrets: cipher.map(|cipher| cipher.encrypt(plain)),
        })
    }
}

/// An answer can be edited and sent back, once its secrets have been given again.
fn read_settings(mut body: Object<'_>) -> Result<Table> {
    let hidden = body.value("hidden");
    if let Some(key) =
        hidden.as_array().into_iter().flatten().filter_map(|key| key.as_str()).find(|key| body.get(key).is_none())
    {
        return Err(Invalid::new(
            "hidden",
            format!("names {}, which is missing; give that secret again, or null to drop it", quoted(key)),
        )
        .into());
    }
    ChannelView::ADDED.iter().for_each(|name| body.remove(name));
    if body.members().map(|(name, value)| name.len() + value.get().len()).sum::<usize>() > limits::CHANNEL_BYTES {
        return Err(Error::too_large(format!("a channel's settings may have {} KiB", limits::CHANNEL_BYTES >> 10)));
    }
    let given = body.members().filter(|(name, _)| !body.is_null(name));
    let read = given.map(|(name, value)| match serde_json::from_str(value.get()) {
        Ok(value) => Ok((name.to_owned(), value)),
        Err(_) => Err(Invalid::new(name, "may hold only texts, numbers, true, false, lists and objects").into()),
    });
    read.collect()
}

fn missing(name: &str) -> Error {
    Error::not_found(format!("there is no channel {}", quoted(name)))
}

fn not_own(name: &str) -> Error {
    Error::conflict("not_own", format!("the channel {} is the operator's; an app manages only its own", quoted(name)))
}
