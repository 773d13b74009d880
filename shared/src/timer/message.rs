//! What travels through the due queues.

use serde::{Deserialize, Serialize};

use crate::domain::{Alarm, DestinationId, Lane, Moment, NameHash, NotificationId, Position, Priority};

pub(super) const MAX_ROWS: usize = 500;
/// Several times the size of the largest message that is published.
const MAX_BYTES: usize = 256 << 10;

/// Readers ignore fields that they do not know, so that a newer publisher may add some.
#[derive(Serialize, Deserialize)]
struct Body {
    #[serde(default)]
    bulk: bool,
    rows: Option<Vec<Row>>,
    /// With `attempts`, what a dead letter is known by.
    #[serde(skip_serializing)]
    id: Option<NotificationId>,
    #[serde(skip_serializing)]
    attempts: Option<i32>,
}

#[derive(Serialize, Deserialize)]
struct Row {
    id: NotificationId,
    /// Milliseconds since the Unix epoch.
    due: i64,
    /// With the next two, its lane. A consumer so sees that a lane is full without asking the database.
    destination: DestinationId,
    #[serde(default)]
    app: NameHash,
    #[serde(default)]
    group: NameHash,
}

/// A dead letter that an operator has moved back. It replays only the failure that it tells of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Replay {
    pub id: NotificationId,
    /// The number of the attempt that made it FAILED.
    pub attempts: i32,
}

impl Replay {
    /// `None` if `body` is not the letter of a failure.
    pub fn of_letter(body: &[u8]) -> Option<Self> {
        if let Ok(Message::Replay(replay)) = read(body) { Some(replay) } else { None }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Message {
    Alarms(Vec<Alarm>),
    Replay(Replay),
}

/// Sorts `alarms`, and parts them into messages: each has one kind of lane, one second, and a bounded length.
pub(super) fn group(alarms: &mut [Alarm]) -> impl Iterator<Item = &[Alarm]> {
    alarms.sort_unstable_by_key(|alarm| (alarm.lane.priority, alarm.at));
    let slot = |alarm: &Alarm| (alarm.lane.priority, alarm.at.due.0 / 1000);
    alarms.chunk_by(move |a, b| slot(a) == slot(b)).flat_map(|second| second.chunks(MAX_ROWS))
}

/// Writes one of [`group`]'s parts.
pub(super) fn write(alarms: &[Alarm]) -> Vec<u8> {
    let row = |Alarm { at, lane }: &Alarm| Row {
        id: at.id,
        due: at.due.0,
        destination: lane.target,
        app: lane.app,
        group: lane.group,
    };
    let bulk = alarms.iter().any(|alarm| alarm.lane.priority.is_bulk());
    let body = Body { bulk, rows: Some(alarms.iter().map(row).collect()), id: None, attempts: None };
    serde_json::to_vec(&body).expect("plain data serializes")
}

pub(super) fn read(bytes: &[u8]) -> Result<Message, String> {
    if bytes.len() > MAX_BYTES {
        return Err(format!("it has {} bytes, and the limit is {MAX_BYTES}", bytes.len()));
    }
    match serde_json::from_slice(bytes).map_err(|error| error.to_string())? {
        Body { bulk, rows: Some(rows), .. } => {
            let alarm = |row: Row| Alarm {
                at: Position { due: Moment(row.due), id: row.id },
                lane: Lane {
                    app: row.app,
                    target: row.destination,
                    priority: Priority::from_bulk(bulk),
                    group: row.group,
                },
            };
            Ok(Message::Alarms(rows.into_iter().map(alarm).collect()))
        }
        Body { id: Some(id), attempts: Some(attempts), .. } => Ok(Message::Replay(Replay { id, attempts })),
        _ => Err("it has neither `rows` nor a dead letter's `id` and `attempts`".into()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    fn alarms() -> impl Strategy<Value = Vec<Alarm>> {
        let alarm =
            (0..3000_i64, any::<(u128, i64, i32, i32, bool)>()).prop_map(|(due, (id, target, app, group, bulk))| {
                Alarm {
                    at: Position { due: Moment(due), id: NotificationId(uuid::Uuid::from_u128(id)) },
                    lane: Lane {
                        app: NameHash(app),
                        target: DestinationId(target),
                        priority: Priority::from_bulk(bulk),
                        group: NameHash(group),
                    },
                }
            });
        vec(alarm, 0..4000)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_alarm_comes_back_from_a_bounded_message_of_one_second(mut alarms in alarms()) {
            let mut heard = Vec::new();
            for part in group(&mut alarms) {
                prop_assert!(part.len() <= MAX_ROWS && part[0].at.due.0 / 1000 == part[part.len() - 1].at.due.0 / 1000);
                let Ok(Message::Alarms(read)) = read(&write(part)) else { panic!("unreadable") };
                heard.extend(read);
            }
            prop_assert_eq!(heard, alarms);
        }

        #[test]
        fn a_message_that_is_cut_short_is_refused(alarms in alarms(), cut in any::<prop::sample::Index>()) {
            let bytes = write(&alarms[..alarms.len().min(5)]);
            prop_assert!(read(&bytes[..cut.index(bytes.len())]).is_err());
        }
    }

    #[test]
    fn garbage_is_refused_by_cause() {
        assert!(read(b"{}").unwrap_err().contains("neither"));
        assert!(read(br#"{"rows": [{"id": "x"}]}"#).unwrap_err().contains("UUID"));
        assert!(read(&vec![b' '; MAX_BYTES + 1]).unwrap_err().contains("limit"));
    }
}
