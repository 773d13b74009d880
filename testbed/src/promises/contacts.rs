//! The promises of a contact: a notification goes by the address and the mutes that it has at the time of sending.

use super::index::Index;
use super::{Broken, Millis, Span, Violation};

/// A change that was answered this long before a notification's time must be heeded.
const WELL_BEFORE: Millis = 250;

/// A contact that was changed once at most. Its notifications are also among those that were asked for.
#[derive(Debug, Clone)]
pub struct Contact {
    pub profile: Profile,
    /// What it became, and the time from the first try of that request to its answer.
    pub change: Option<(Profile, Span)>,
    pub notifications: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Profile {
    /// The path of its URL.
    pub address: String,
    /// Whether it mutes the category of its notifications.
    pub is_muted: bool,
}

impl Contact {
    pub(super) fn violations(&self, index: &Index) -> Vec<Violation> {
        let mut violations = Vec::new();
        for row in self.notifications.iter().filter_map(|id| index.row(id)) {
            let (webhooks, mut found) = (index.webhooks_of(&row.id), Vec::new());
            for webhook in webhooks {
                let profiles = self.profiles_within(Span { start: webhook.trigger_time, end: webhook.arrived });
                if profiles.iter().all(|profile| profile.address != webhook.path) {
                    found.push(Broken::WrongAddress);
                } else if profiles.iter().all(|profile| profile.is_muted) {
                    found.push(Broken::SentWhileMuted);
                }
            }
            // The end is stamped by the clock of a consumer, which may lag a little.
            let open = Span { start: row.trigger_time, end: row.finished + WELL_BEFORE };
            if row.status == "CANCELLED" && !self.profiles_within(open).iter().any(|profile| profile.is_muted) {
                found.push(Broken::Lost);
            }
            let violation =
                |broken| Violation { broken, id: row.id.clone(), evidence: format!("{self:?}, {row:?}, {webhooks:?}") };
            violations.extend(found.into_iter().map(violation));
        }
        violations
    }

    /// The profiles that an attempt may have read, if it began within `span`.
    fn profiles_within(&self, span: Span) -> Vec<&Profile> {
        match &self.change {
            Some((new, written)) if written.end + WELL_BEFORE <= span.start => vec![new],
            Some((new, written)) if written.start <= span.end => vec![&self.profile, new],
            _ => vec![&self.profile],
        }
    }
}
