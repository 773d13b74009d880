//! Groups waiting rows by their app and their host or channel, and chooses the groups that an operator is shown.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use punctual_channels::recipient_host;
use punctual_shared::{
    domain::{DestinationId, Moment, NotificationId, WaitingFor},
    store::{Session, StoreError, insight::WaitingRow},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::waiting::Waiting;
use crate::service::Service;

/// This many of the largest backlogs are listed, and beside them the largest of each other app.
const LARGEST: usize = 5;
/// The most backlogs in one list of the service's status.
pub(super) const MAX_LISTED: usize = 200;

/// The waiting notifications of one app for one host or channel.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Backlog {
    pub app: String,
    pub channel: String,
    /// Of a recipient that is a URL or a push subscription.
    pub host: Option<String>,
    pub count: usize,
    /// When the first of them was due, or will be if they wait for a retry.
    pub since: Moment,
    /// Null if they only wait for a free slot: their receiver is slow or hangs, or the consumers are behind.
    pub waiting_for: Option<WaitingFor>,
    /// The code of the last failed attempt of the first of them, if it has had one.
    pub cause: Option<String>,
}

/// The backlogs that are shown, the largest first, each with the row of it that is due first.
pub(super) struct Listing<'a> {
    pub listed: Vec<(Backlog, &'a WaitingRow)>,
    /// How many backlogs are left out.
    pub more: usize,
}

impl<'a> Listing<'a> {
    /// Lists at most `most` of the backlogs that `rows` make up.
    pub async fn of(session: &Session, rows: Vec<&'a WaitingRow>, most: usize) -> Result<Self, StoreError> {
        let groups = group(rows);
        let (total, chosen) = (groups.len(), choose(groups, most));
        let ids: Vec<_> = chosen.iter().map(|group| NotificationId(group.first.id)).collect();
        let samples = if ids.is_empty() { Vec::new() } else { session.find_all(&ids).await? };
        let describe = |Group { first, count }: &Group<'a>| {
            let sample = samples.iter().find(|sample| sample.notification.id.0 == first.id)?;
            let backlog = Backlog {
                app: first.app.clone(),
                channel: first.channel.clone(),
                host: sample.notification.to.as_deref().and_then(recipient_host),
                count: *count,
                since: Moment(first.due),
                waiting_for: sample.progress.held_by,
                cause: sample.progress.last_error.as_ref().map(|failure| failure.code.clone()),
            };
            Some((backlog, *first))
        };
        Ok(Self { listed: chosen.iter().filter_map(describe).collect(), more: total - chosen.len() })
    }

    pub fn into_backlogs(self) -> Vec<Backlog> {
        self.listed.into_iter().map(|(backlog, _)| backlog).collect()
    }
}

impl Service {
    /// At most `most` backlogs of the rows that were due by `due`, in every app but `except`, and how many more there are.
    pub async fn overdue_backlogs(
        &self,
        due: Moment,
        except: &str,
        most: usize,
    ) -> Result<(Vec<Backlog>, usize), StoreError> {
        let session = self.store.reader();
        let waiting = Waiting::find(&session, due).await?;
        let rows = waiting.overdue.iter().filter(|row| row.app != except).collect();
        let listing = Listing::of(&session, rows, most).await?;
        let more = listing.more;
        Ok((listing.into_backlogs(), more))
    }
}

struct Group<'a> {
    /// The row that is due first.
    first: &'a WaitingRow,
    count: usize,
}

fn group(rows: Vec<&WaitingRow>) -> Vec<Group<'_>> {
    let mut groups = HashMap::new();
    for row in rows {
        let key = (&row.app, &row.channel, DestinationId(row.destination).host());
        let group = groups.entry(key).or_insert(Group { first: row, count: 0 });
        group.count += 1;
        if row.due < group.first.due {
            group.first = row;
        }
    }
    groups.into_values().collect()
}

/// No app's second backlog takes the place of another app's first, so that one team's trouble hides no other's.
fn choose(mut groups: Vec<Group<'_>>, most: usize) -> Vec<Group<'_>> {
    let rank = |group: &Group<'_>| (Reverse(group.count), group.first.due, group.first.id);
    groups.sort_by_key(rank);
    let (mut apps, mut chosen, mut seconds) = (HashSet::new(), Vec::new(), Vec::new());
    for (place, group) in groups.into_iter().enumerate() {
        if apps.insert(&group.first.app) {
            chosen.push(group);
        } else if place < LARGEST {
            seconds.push(group);
        }
    }
    chosen.append(&mut seconds);
    chosen.truncate(most);
    chosen.sort_by_key(rank);
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_app_has_a_place_before_any_has_a_second() {
        let [a, b, c] = ["a", "b", "c"].map(|app| WaitingRow { app: app.into(), ..WaitingRow::default() });
        let counts = |most| {
            let of_a = (10..17).map(|count| Group { first: &a, count });
            let others = [(&b, 2), (&b, 3), (&c, 1)].map(|(first, count)| Group { first, count });
            choose(of_a.chain(others).collect(), most).iter().map(|group| group.count).collect::<Vec<_>>()
        };
        assert_eq!(counts(200), [16, 15, 14, 13, 12, 3, 1]);
        assert_eq!(counts(4), [16, 15, 3, 1]);
        assert_eq!(counts(2), [16, 3]);
    }
}
