use punctual_shared::domain::{
    NameHash,
    Priority::{Bulk, Single},
};

use super::*;

const NOW: Moment = Moment(1_000_000);
const CAP: usize = 16;

/// In a lane of its own.
fn place(app: i32, host: i64, path: i64, priority: Priority) -> Place {
    let destination = DestinationId(host << 32 | path);
    Place { lane: Lane { app: NameHash(app), target: destination, priority, ..Lane::default() }, destination }
}

fn shared(path: i64) -> Place {
    Place { destination: place(1, 1, path, Single).destination, ..place(1, 1, 0, Single) }
}

/// Adds `count` rows, and returns how many start.
fn add(load: &mut Load<()>, place: Place, count: usize) -> usize {
    (0..count).for_each(|_| load.add(place, ()));
    std::iter::from_fn(|| load.start()).count()
}

/// Claims all that there is room for, and returns that count and how many start.
fn fill(load: &mut Load<()>, place: Place) -> (usize, usize) {
    let room = load.slots.room(place.lane, false, NOW);
    (room, add(load, place, room))
}

#[test]
fn bulk_leaves_room_for_single_notifications() {
    let mut load = Load::new(CAP);
    assert_eq!(fill(&mut load, place(1, 1, 1, Bulk)), (12, 12));
    assert_eq!(fill(&mut load, place(1, 1, 1, Bulk)), (0, 0));
    assert_eq!(fill(&mut load, place(1, 1, 1, Single)).1, 4);
}

#[test]
fn a_target_is_claimed_ahead_only_by_what_it_has_lately_finished() {
    let (mut load, place) = (Load::new(CAP), place(1, 1, 1, Single));
    fill(&mut load, place);
    (0..10).for_each(|_| load.finish(place, true, NOW));
    assert_eq!(load.slots.room(place.lane, true, NOW), 10, "but not under a limit");
    assert_eq!(fill(&mut load, place), (20, 10));
    assert_eq!(load.withdraw(|_, (), _| true).len(), 10);
    load.slots.let_go(place.lane, 10);
    assert_eq!(load.slots.room(place.lane, false, Moment(NOW.0 + 1000)), 0);
}

#[test]
fn paths_that_hang_get_a_few_slots_each_and_one_that_answers_earns_more() {
    let mut load = Load::new(CAP);
    let granted: Vec<usize> = (1..=5).map(|path| fill(&mut load, place(1, 1, path, Single)).0).collect();
    assert_eq!(granted, [16, 16, 4, 4, 4]);
    (0..4).for_each(|_| load.finish(place(1, 1, 5, Single), true, NOW));
    assert_eq!(fill(&mut load, place(1, 1, 5, Single)).0, 8);
}

#[test]
fn an_app_whose_hosts_all_hang_leaves_half_of_the_process_to_the_others() {
    let mut load = Load::new(CAP);
    let granted: Vec<usize> = (1..=100).map(|host| fill(&mut load, place(1, host, 1, Single)).0).collect();
    assert_eq!((&granted[6..10], granted.iter().sum::<usize>()), (&[16, 16, 4, 4][..], CAP * 16));
    assert_eq!(fill(&mut load, place(2, 1, 1, Single)), (16, 16), "also for a destination that the first has filled");
}

#[test]
fn a_path_that_stalls_a_shared_lane_is_known_until_it_has_room_again() {
    let mut load = Load::new(CAP);
    assert_eq!((add(&mut load, shared(1), 40), add(&mut load, shared(2), 1)), (16, 1));
    assert!(!load.is_stalled(shared(1)), "it may only be busy");
    assert_eq!(load.withdraw(|_, (), waits_for_destination| waits_for_destination).len(), 24);
    assert!(load.is_stalled(shared(1)) && !load.is_stalled(shared(2)));
    load.finish(shared(1), true, NOW);
    assert!(!load.is_stalled(shared(1)));
}
