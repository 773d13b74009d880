//! New words for all of a group that has not been sent.

use serde::{Deserialize, Serialize};

use super::{Moment, Notification};

/// What one request sets. `None` leaves a field alone, and `Some(None)` clears it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rewording {
    pub title: Option<Option<String>>,
    pub body: Option<Body>,
    pub data: Option<Option<String>>,
}

/// Either of the two replaces the other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Body {
    Content(String),
    Template(String),
}

/// The sum of a group's rewordings up to one of them. Each field has the revision that last set it, since a notification
/// takes only what was set after its own words were written.
///
/// Its JSON is stored, so a field must keep its name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Correction {
    pub revision: i64,
    title: Option<(i64, Option<String>)>,
    body: Option<(i64, Body)>,
    data: Option<(i64, Option<String>)>,
}

impl Correction {
    /// The one that follows this one. Its revision is its time, unless the clock has gone back.
    pub fn followed_by(self, Rewording { title, body, data }: Rewording, now: Moment) -> Self {
        let revision = now.0.max(self.revision + 1);
        Self {
            revision,
            title: title.map(|title| (revision, title)).or(self.title),
            body: body.map(|body| (revision, body)).or(self.body),
            data: data.map(|data| (revision, data)).or(self.data),
        }
    }

    pub fn template(&self) -> Option<&str> {
        if let Some((_, Body::Template(name))) = &self.body { Some(name) } else { None }
    }

    pub fn apply_to(self, notification: &mut Notification) {
        fn newer<T>(field: Option<(i64, T)>, than: i64) -> Option<T> {
            field.filter(|(revision, _)| *revision > than).map(|(_, value)| value)
        }
        let own = std::mem::replace(&mut notification.revision, self.revision);
        Rewording { title: newer(self.title, own), body: newer(self.body, own), data: newer(self.data, own) }
            .apply_to(notification);
    }
}

impl Rewording {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn apply_to(self, notification: &mut Notification) {
        if let Some(title) = self.title {
            notification.title = title;
        }
        if let Some(data) = self.data {
            notification.data = data;
        }
        match self.body {
            Some(Body::Content(content)) => (notification.content, notification.template) = (content, None),
            Some(Body::Template(name)) => (notification.content, notification.template) = (String::new(), Some(name)),
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_notification_takes_only_what_was_set_after_its_words_were_written() {
        let title = Rewording { title: Some(Some("New".into())), ..Rewording::default() };
        let body = Rewording { body: Some(Body::Template("new".into())), ..Rewording::default() };
        // The clock goes back between the two.
        let correction = Correction::default().followed_by(title, Moment(50)).followed_by(body, Moment(40));
        let corrected = |revision| {
            let mut it = Notification { revision, content: "Old".into(), ..Notification::default() };
            correction.clone().apply_to(&mut it);
            (it.title, it.content, it.template, it.revision)
        };
        assert_eq!(corrected(0), (Some("New".into()), String::new(), Some("new".into()), 51));
        assert_eq!(corrected(50), (None, String::new(), Some("new".into()), 51));
        assert_eq!(corrected(51), (None, "Old".into(), None, 51));
    }
}
