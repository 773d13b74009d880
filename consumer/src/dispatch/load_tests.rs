use punctual_shared::domain::Priority::{Bulk, Single};

use super::*;

const NOW: Moment = Moment(1_000_000);
const CAP: usize = 16;

fn lane(origin: i64, path: i64, priority: Priority) -> Lane {
    Lane { destination: DestinationId(origin << 32 | path), priority }
}

/// Claims as much as is granted, starts what may start, and returns both counts.
fn fill(load: &mut Load<()>, lane: Lane) -> (usize, usize) {
    let granted = load.reserve(lane, 1000, false, NOW);
    load.add(lane, std::iter::repeat_n((), granted));
    load.unreserve(lane, granted);
    (granted, std::iter::from_fn(|| load.start(lane.destination)).count())
}

#[test]
fn bulk_leaves_room_for_single_notifications() {
    let mut load = Load::new(CAP);
    assert_eq!(fill(&mut load, lane(1, 1, Bulk)), (12, 12));
    assert_eq!(fill(&mut load, lane(1, 1, Bulk)), (0, 0));
    assert_eq!(fill(&mut load, lane(1, 1, Single)).1, 4);
}

#[test]
fn a_full_destination_is_unblocked_by_a_finish() {
    let (mut load, lane) = (Load::new(CAP), lane(1, 1, Single));
    fill(&mut load, lane);
    assert_eq!(fill(&mut load, lane), (0, 0));
    assert_eq!(load.take_unblocked(NOW), []);
    load.finish(lane, NOW);
    assert_eq!(load.take_unblocked(NOW), [lane]);
}

#[test]
fn a_destination_is_claimed_ahead_only_by_what_it_has_lately_finished() {
    let (mut load, lane) = (Load::new(CAP), lane(1, 1, Single));
    fill(&mut load, lane);
    (0..10).for_each(|_| load.finish(lane, NOW));
    assert_eq!(load.reserve(lane, 1000, true, NOW), 10, "but not under a limit");
    load.unreserve(lane, 10);
    assert_eq!(fill(&mut load, lane), (20, 10));
    assert_eq!(load.withdraw(|()| true).len(), 10);
    assert_eq!(load.reserve(lane, 1000, false, Moment(NOW.0 + 1000)), 0);
}

#[test]
fn a_full_origin_blocks_only_its_own_destinations() {
    let mut load = Load::new(CAP);
    let granted: Vec<usize> = (1..=5).map(|path| fill(&mut load, lane(1, path, Single)).0).collect();
    assert_eq!(granted, [16, 16, 16, 16, 0]);
    assert_eq!(fill(&mut load, lane(2, 1, Single)).0, 16);
    assert_eq!(load.take_unblocked(NOW), []);
    load.finish(lane(1, 1, Single), NOW);
    assert_eq!(load.take_unblocked(NOW), [lane(1, 5, Single)]);
}

#[test]
fn receivers_that_hang_get_less_and_less_of_the_process() {
    let mut load = Load::new(CAP);
    let granted: Vec<usize> = (1..=10).map(|origin| fill(&mut load, lane(origin, 1, Single)).0).collect();
    assert_eq!(granted, [16, 16, 16, 16, 16, 16, 16, 16, 8, 8]);
    let of_one_origin: Vec<usize> = (1..=5).map(|path| fill(&mut load, lane(11, path, Single)).0).collect();
    assert_eq!(of_one_origin, [8, 8, 8, 8, 0]);
}

#[test]
fn nothing_is_kept_of_a_destination_that_is_done() {
    let (mut load, lane) = (Load::new(CAP), lane(1, 1, Bulk));
    let (_, started) = fill(&mut load, lane);
    (0..started).for_each(|_| load.finish(lane, NOW));
    load.take_unblocked(NOW);
    assert_eq!((load.destinations.len(), load.origins.len(), load.slots, load.in_flight()), (0, 0, 0, 0));
}
