//! Drives [`Lanes`] and [`Load`] as the dispatcher does, with made-up rows and receivers, some of which never answer.

use std::collections::{HashMap, VecDeque};

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use punctual_shared::{
    domain::{Alarm, DestinationId, Lane, Moment, NameHash, Position, Priority},
    timer::AlarmBatch,
};

use super::{
    lanes::{Lanes, NextStep},
    load::{Load, Place},
    slots::{HOST_CAP, MIN_APP_SLOTS, PROCESS_CAP},
};

const CAP: usize = 8;
/// The apps below this have only receivers that answer.
const FIRST_NOISY_APP: i32 = 4;
const APPS: i32 = 12;

#[derive(Default)]
struct Table(HashMap<Lane, VecDeque<DestinationId>>);

struct Simulation {
    table: Table,
    lanes: Lanes,
    load: Load<()>,
    in_flight: Vec<Place>,
    now: Moment,
}

/// An app, a host, a number of paths (none for a lane of its own), whether it is bulk, a group and a number of rows.
type Work = (i32, i64, i64, bool, i32, usize);

fn work(apps: std::ops::Range<i32>) -> impl Strategy<Value = Vec<Work>> {
    vec((apps, 1..30_i64, 0..40_i64, any::<bool>(), 0..3, 1..150_usize), 1..120)
}

impl Simulation {
    fn new() -> Self {
        Self {
            table: Table::default(),
            lanes: Lanes::default(),
            load: Load::new(CAP),
            in_flight: Vec::new(),
            now: Moment(1000),
        }
    }

    fn insert(&mut self, work: &[Work]) {
        for &(app, host, paths, bulk, group, rows) in work {
            let target = DestinationId(host << 32 | i64::from(paths == 0));
            let lane = Lane { app: NameHash(app), target, priority: Priority::from_bulk(bulk), group: NameHash(group) };
            let destinations = (0..rows as i64).map(|row| DestinationId(host << 32 | (1 + row % paths.max(1))));
            self.table.0.entry(lane).or_default().extend(destinations);
            let alarms = vec![Alarm { at: Position::before(self.now), lane }; rows];
            self.lanes.add_alarms(AlarmBatch { alarms, ack: None });
        }
    }

    /// Ends the sends that get an answer, and makes one claim for each priority.
    fn step(&mut self, answers: impl Fn(Place) -> bool) {
        self.now = Moment(self.now.0 + 1);
        for place in self.in_flight.extract_if(.., |place| answers(*place)) {
            self.load.finish(place, true, self.now);
        }
        self.load.forget_idle(self.now);
        self.lanes.advance(self.now);
        for priority in Priority::ALL {
            let has_room = |level, branch| self.load.slots.has_room(level, branch, false, self.now);
            let Some((lane, backlog)) = self.lanes.take(priority, &has_room) else { continue };
            let (room, rows) = (self.load.slots.room(lane, false, self.now), self.table.0.get_mut(&lane).unwrap());
            assert!(room > 0, "a lane had its turn without room");
            rows.drain(..room.min(rows.len())).for_each(|destination| self.load.add(Place { lane, destination }, ()));
            self.lanes.settle(lane, if rows.is_empty() { NextStep::Nothing } else { NextStep::Now(backlog) });
        }
        self.in_flight.extend(std::iter::from_fn(|| self.load.start()).map(|(place, ())| place));
    }

    fn unsent(&self, is_counted: impl Fn(Lane) -> bool) -> usize {
        let waiting = self.table.0.iter().filter(|(lane, _)| is_counted(**lane)).map(|(_, rows)| rows.len());
        waiting.sum::<usize>() + self.in_flight.iter().filter(|place| is_counted(place.lane)).count()
    }

    fn most_in_flight<Key: Eq + std::hash::Hash>(&self, key: impl Fn(&Place) -> Key) -> usize {
        let mut counts: HashMap<Key, usize> = HashMap::new();
        self.in_flight.iter().for_each(|place| *counts.entry(key(place)).or_default() += 1);
        counts.into_values().max().unwrap_or(0)
    }
}

fn is_healthy(lane: Lane) -> bool {
    lane.app.0 < FIRST_NOISY_APP
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn no_lane_starves_beside_receivers_that_hang(noisy in work(FIRST_NOISY_APP..APPS), healthy in work(1..FIRST_NOISY_APP)) {
        let mut simulation = Simulation::new();
        simulation.insert(&noisy);
        (0..300).for_each(|_| simulation.step(|_| false));
        simulation.insert(&healthy);
        let mut unsent = simulation.unsent(is_healthy);
        while unsent > 0 {
            // Each app gets a turn in this many steps, unless the noisy ones have lanes with room left.
            (0..2 * APPS).for_each(|_| simulation.step(|place| is_healthy(place.lane)));
            let before = std::mem::replace(&mut unsent, simulation.unsent(is_healthy));
            prop_assert!(unsent < before, "{unsent} rows of healthy apps are stuck");
        }
    }

    #[test]
    fn an_apps_first_row_waits_for_one_turn_of_each_other_app(noisy in work(FIRST_NOISY_APP..APPS), bulk: bool) {
        let mut simulation = Simulation::new();
        simulation.insert(&noisy);
        simulation.step(|_| true);
        simulation.insert(&[(1, 1, 1, bulk, 0, 1)]);
        (FIRST_NOISY_APP..APPS + 2).for_each(|_| simulation.step(|_| true));
        prop_assert_eq!(simulation.unsent(is_healthy), 0);
    }

    #[test]
    fn no_cap_is_exceeded(work in work(1..APPS), hanging_hosts in 0..30_i64) {
        let mut simulation = Simulation::new();
        simulation.insert(&work);
        for step in 0..400 {
            simulation.step(|place| place.destination.0 >> 32 > hanging_hosts && (place.destination.0 + step) % 3 == 0);
            prop_assert!(simulation.most_in_flight(|place| place.scope()) <= CAP);
            prop_assert!(simulation.most_in_flight(|place| place.scope().host()) <= CAP * HOST_CAP);
            prop_assert!(simulation.most_in_flight(|place| place.lane.app) <= CAP * PROCESS_CAP / 2);
            prop_assert!(simulation.in_flight.len() <= CAP * PROCESS_CAP + APPS as usize * MIN_APP_SLOTS);
        }
    }

    #[test]
    fn memory_follows_the_active_lanes_and_not_their_rows_or_urls(work in work(1..APPS)) {
        let mut simulation = Simulation::new();
        simulation.insert(&work);
        let lane_count = simulation.table.0.len();
        while simulation.unsent(|_| true) > 0 {
            simulation.step(|_| true);
            let active = simulation.table.0.values().filter(|rows| !rows.is_empty()).count();
            prop_assert_eq!(simulation.lanes.size(), active);
            prop_assert!(simulation.load.size() <= 5 * lane_count + simulation.in_flight.len());
        }
        simulation.load.forget_idle(Moment(simulation.now.0 + 1000));
        prop_assert_eq!(simulation.load.size(), 0);
    }
}
