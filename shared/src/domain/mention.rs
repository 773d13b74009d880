//! Stands for a person or a template that is named inside something else.

use super::{Notification, short_hash};

/// A hash, so that it gives no name away. It is stored, so its form must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mention(pub i64);

impl Mention {
    /// A contact, or an owner.
    pub fn person(app: &str, name: &str) -> Self {
        Self(short_hash(format!("person/{app}/{name}").as_bytes()))
    }

    pub fn template(app: &str, name: &str) -> Self {
        Self(short_hash(format!("template/{app}/{name}").as_bytes()))
    }

    fn both(app: &str, contact: Option<&str>, template: Option<&str>) -> impl Iterator<Item = Self> + use<> {
        contact.map(|name| Self::person(app, name)).into_iter().chain(template.map(|name| Self::template(app, name)))
    }
}

impl Notification {
    /// What the later steps of its chain name. Its own contact and template are in columns.
    pub fn mentions_in_steps(&self) -> impl Iterator<Item = Mention> {
        let steps = self.extras.then.iter();
        steps.flat_map(|step| Mention::both(&self.app, step.contact.as_deref(), step.template.as_deref()))
    }

    /// What it names, as the firing of a schedule or the reminder of an event.
    pub fn mentions(&self) -> impl Iterator<Item = Mention> {
        Mention::both(&self.app, self.contact.as_deref(), self.template.as_deref()).chain(self.mentions_in_steps())
    }
}
