use punctual_shared::domain::{DestinationId, NameHash, Position};

use super::*;

const LANE: Lane = Lane { app: NameHash(1), target: DestinationId(7), priority: Priority::Single, group: NameHash(0) };

fn hear(lanes: &mut Lanes, lane: Lane, dues: &[i64]) {
    let alarms = dues.iter().map(|due| Alarm { at: Position::before(Moment(*due)), lane }).collect();
    lanes.add_alarms(AlarmBatch { alarms, ack: None });
}

fn take_any(lanes: &mut Lanes, now: i64) -> Option<(Lane, Backlog)> {
    lanes.advance(Moment(now));
    lanes.take(Priority::Single, &|_, _| true)
}

fn take(lanes: &mut Lanes, now: i64) -> Option<Backlog> {
    take_any(lanes, now).map(|(_, backlog)| backlog)
}

#[test]
fn alarms_wait_for_their_time_and_then_become_one_backlog() {
    let mut lanes = Lanes::default();
    hear(&mut lanes, LANE, &[120, 100, 100, 500]);
    assert!(take(&mut lanes, 99).is_none());
    let backlog = take(&mut lanes, 120).unwrap();
    assert_eq!((backlog.from.due, backlog.count, lanes.next_wake()), (Moment(100), 3, Some(Moment(500))));
}

#[test]
fn an_alarm_during_a_claim_is_kept_for_the_next() {
    let mut lanes = Lanes::default();
    hear(&mut lanes, LANE, &[100, 101]);
    take(&mut lanes, 100).unwrap();
    assert!(take(&mut lanes, 101).is_none(), "a lane has one claim at a time");
    lanes.settle(LANE, NextStep::Nothing);
    assert_eq!(take(&mut lanes, 101).unwrap().from.due, Moment(101));
}

#[test]
fn a_lane_that_backs_off_waits_for_its_time_or_an_alarm() {
    let mut lanes = Lanes::default();
    hear(&mut lanes, LANE, &[100, 400]);
    for (until, woken) in [(300, 300), (900, 400)] {
        let backlog = take(&mut lanes, 100).unwrap();
        lanes.settle(LANE, NextStep::At(backlog, Moment(until)));
        assert!(take(&mut lanes, woken - 1).is_none());
        lanes.advance(Moment(woken));
    }
    assert_eq!(lanes.next_wake(), None);
    assert_eq!(lanes.into_alarms().map(|alarm| alarm.at.due).collect::<Vec<_>>(), [Moment(100)]);
}

#[test]
fn lanes_under_one_limit_ask_again_one_at_a_time() {
    let (mut lanes, scope) = (Lanes::default(), Scope::of_every_app(LANE.target));
    for app in 1..=3 {
        hear(&mut lanes, Lane { app: NameHash(app), ..LANE }, &[100]);
        let (lane, backlog) = take_any(&mut lanes, 100).unwrap();
        lanes.settle(lane, NextStep::Held(backlog, Holder::Destination(scope), Moment(200)));
    }
    assert!(take(&mut lanes, 199).is_none());
    for app in 1..=3 {
        let (lane, _) = take_any(&mut lanes, 200).unwrap();
        assert!(lane.app == NameHash(app) && take(&mut lanes, 200).is_none());
        lanes.settle(lane, NextStep::Nothing);
    }
    assert_eq!(lanes.size(), 0);
}

#[test]
fn the_lanes_of_a_resumed_group_are_woken_twice_as_many_each_round() {
    let (mut lanes, first) = (Lanes::default(), Lane { group: NameHash(7), ..LANE });
    for host in 1..=15 {
        hear(&mut lanes, Lane { target: punctual_shared::domain::DestinationId(host << 32), ..first }, &[100]);
        let (lane, backlog) = take_any(&mut lanes, 100).unwrap();
        lanes.settle(lane, NextStep::Held(backlog, Holder::Group(first.group_lanes().unwrap()), Moment(200)));
    }
    for expected in [1, 2, 4, 8] {
        let woken: Vec<_> = std::iter::from_fn(|| take_any(&mut lanes, 200)).collect();
        assert_eq!(woken.len(), expected);
        for (lane, _) in woken {
            lanes.settle(lane, NextStep::Nothing);
        }
    }
    assert_eq!(lanes.size(), 0);
}

#[test]
fn an_app_with_too_many_lanes_loses_only_its_own_alarms() {
    let (mut lanes, bulk) = (Lanes::default(), Lane { priority: Priority::Bulk, ..LANE });
    (0..MAX_ENTRIES as i32 / 2).for_each(|group| hear(&mut lanes, Lane { group: NameHash(group), ..bulk }, &[100]));
    let full = lanes.size();
    assert!(full < MAX_ENTRIES / 2);
    hear(&mut lanes, Lane { app: NameHash(2), ..bulk }, &[100]);
    hear(&mut lanes, LANE, &[100]);
    assert_eq!(lanes.size(), full + 2);
}
