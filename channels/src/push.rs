//! What the push channels have in common: their options, and Apple's `aps`, which FCM passes on too.

use punctual_shared::domain::{Invalid, NotificationId};
use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

use crate::Message;

/// As a `sound`, it asks for silence.
const NO_SOUND: &str = "none";

/// The options of all push channels. Each kind declares those that it can honour, and is given no others.
#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PushOptions {
    sound: Option<String>,
    pub badge: Option<u16>,
    pub image: Option<String>,
    pub link: Option<String>,
    pub subtitle: Option<String>,
    pub channel_id: Option<String>,
    pub data_only: bool,
}

impl PushOptions {
    pub fn of(message: &Message<'_>) -> Result<Self, Invalid> {
        let options: Self = message.options()?;
        let is_https = |url: &str| url.starts_with("https://") && Url::parse(url).is_ok();
        for (name, url) in [("image", &options.image), ("link", &options.link)] {
            if url.as_deref().is_some_and(|url| !is_https(url)) {
                return Err(Invalid::new(format!("options.{name}"), "must be a URL that starts with https://"));
            }
        }
        for (name, text) in [("sound", &options.sound), ("channelId", &options.channel_id)] {
            if text.as_deref() == Some("") {
                return Err(Invalid::new(format!("options.{name}"), "is empty; give a name, or leave it out"));
            }
        }
        if options.data_only && options != (Self { data_only: true, ..Self::default() }) {
            let reason = "shows nothing, so no other option would apply; put what the app needs in `data`";
            return Err(Invalid::new("options.dataOnly", reason));
        }
        Ok(options)
    }

    /// A phone plays no sound unless it is asked to, and a reminder should be heard.
    pub fn sound(&self) -> Option<&str> {
        Some(self.sound.as_deref().unwrap_or("default")).filter(|sound| *sound != NO_SOUND)
    }

    /// The bytes of the options that are texts.
    pub fn size(&self) -> usize {
        let texts = [&self.sound, &self.image, &self.link, &self.subtitle, &self.channel_id];
        texts.into_iter().flatten().map(String::len).sum()
    }

    /// Completes the dictionary that tells an Apple device what to do. What `aps` already has gives way only to an option.
    pub fn aps(&self, message: &Message<'_>, mut aps: Map<String, Value>) -> Result<Map<String, Value>, Invalid> {
        if self.data_only {
            if ["alert", "badge", "sound"].iter().any(|key| aps.contains_key(*key)) {
                return Err(Invalid::new("data", "aps cannot have an alert, a badge or a sound with `dataOnly`"));
            }
            aps.insert("content-available".into(), 1.into());
            return Ok(aps);
        }
        let mut alert = match aps.remove("alert") {
            None => Map::new(),
            Some(Value::Object(alert)) => alert,
            Some(body @ Value::String(_)) => Map::from_iter([("body".into(), body)]),
            Some(_) => return Err(Invalid::new("data", "aps.alert must be an object or a text")),
        };
        // A key of the app's own translations stands in place of the text.
        let texts = [("title", "title-loc-key", message.title), ("body", "loc-key", Some(message.content))];
        for (key, translated, text) in texts {
            if let Some(text) = text.filter(|_| !alert.contains_key(translated)) {
                alert.entry(key).or_insert(text.into());
            }
        }
        alert.extend(self.subtitle.as_deref().map(|subtitle| ("subtitle".into(), subtitle.into())));
        aps.insert("alert".into(), alert.into());
        aps.extend(self.badge.map(|badge| ("badge".into(), badge.into())));
        if self.sound.is_some() {
            aps.remove("sound");
        }
        if let Some(sound) = self.sound() {
            aps.entry("sound").or_insert(sound.into());
        }
        Ok(aps)
    }
}

/// What a `dataOnly` push adds to `data`, so that the app can show the message itself and know a second copy.
pub(crate) fn message_as_data(message: &Message<'_>, id: NotificationId) -> impl Iterator<Item = (String, String)> {
    let title = message.title.map(|title| ("title".into(), title.into()));
    [("id".into(), id.to_string()), ("content".into(), message.content.into())].into_iter().chain(title)
}
