//! The store's contract. Each case runs on both databases, which must give the same results.

use std::time::Duration;

use punctual_shared::{
    domain::{
        AttemptOutcome, AttemptResult, CancelReason, ClaimedNotification, DestinationId, Failure, Lane, Moment,
        Notification, NotificationId, Outcome, Position, Priority, Scope, Status, TokenAccess,
    },
    store::{ClaimRequest, Filter, PendingScan, PruneCursor, Saved, Store},
};
use testbed::Stack;

testbed::on_both_databases!(
    a_notification_reads_back_as_it_was_written,
    a_key_is_taken_once_and_a_dropped_transaction_saves_nothing,
    a_claim_takes_due_rows_of_its_lane_in_order_and_only_once,
    a_paused_host_yields_nothing_until_it_is_resumed,
    a_warm_up_claims_nothing,
    a_scan_covers_every_lane_without_reading_all_of_a_backlog,
    each_outcome_is_recorded_once_and_only_by_its_own_claim,
    a_cancel_overrules_every_outcome_but_a_success,
    pages_of_a_list_hold_each_row_once_and_pruning_takes_only_finished_ones,
);

const LEASE: Duration = Duration::from_secs(600);
const DESTINATION: DestinationId = DestinationId(-7);

fn lane() -> Lane {
    due_at(0).lane(DESTINATION)
}

async fn open(stack: &Stack) -> Store {
    let store = Store::new(stack.database().url().parse().unwrap());
    store.migrate(&drop).await.unwrap();
    store
}

/// A notification that has been due since `due`, in milliseconds since the epoch.
fn due_at(due: i64) -> Notification {
    Notification {
        app: "shop".into(),
        channel: "log".into(),
        content: "Stand up".into(),
        destination: DESTINATION,
        ..Notification::new(Moment(due))
    }
}

async fn insert(store: &Store, rows: &[Notification]) -> Vec<Saved> {
    let transaction = store.begin().await.unwrap();
    let saved = transaction.insert(rows, &|row| row.destination).await.unwrap();
    transaction.commit().await.unwrap();
    saved
}

async fn claim(store: &Store, count: usize) -> Vec<ClaimedNotification> {
    let mut claimed =
        store.claim(&[ClaimRequest { lane: lane(), from: Position::START, count }], LEASE).await.unwrap().claimed;
    claimed.sort_by_key(ClaimedNotification::position);
    claimed
}

/// The statuses of the rows that the results changed.
async fn record(store: &Store, claimed: &[ClaimedNotification], outcomes: &[AttemptOutcome]) -> Vec<Status> {
    let result = |(claimed, outcome): (&ClaimedNotification, &AttemptOutcome)| AttemptResult {
        started: Moment(50),
        ..AttemptResult::new(claimed.clone(), outcome.clone(), Moment(60))
    };
    let results: Vec<AttemptResult> = claimed.iter().zip(outcomes).map(result).collect();
    let transaction = store.begin().await.unwrap();
    let mut rows = transaction.record(&results.iter().collect::<Vec<_>>()).await.unwrap();
    transaction.commit().await.unwrap();
    rows.sort_by_key(|row| row.result.id());
    rows.iter().map(|row| row.status).collect()
}

fn every_outcome() -> [AttemptOutcome; 5] {
    let (failure, due) = (Failure::new("timeout", "no answer", Outcome::Unknown), Moment(70));
    [
        AttemptOutcome::Sent,
        AttemptOutcome::Retry { failure: failure.clone(), due },
        AttemptOutcome::Failed { failure },
        AttemptOutcome::Released { due },
        AttemptOutcome::Expired,
    ]
}

fn ids(claimed: &[ClaimedNotification]) -> Vec<NotificationId> {
    claimed.iter().map(|row| row.notification.id).collect()
}

async fn a_notification_reads_back_as_it_was_written(stack: Stack) {
    let (store, awkward) = (open(&stack).await, r#"Grüße, 你好 😀 "a", {b} \ 'c' NULL"#);
    let text = || Some(awkward.to_owned());
    let full = Notification {
        owner: awkward.into(),
        key: text(),
        group: text(),
        to: text(),
        title: Some("NULL".into()),
        content: awkward.into(),
        data: Some(r#"{"n": 12345678901234567890.50}"#.into()),
        time_zone: "Asia/Shanghai".into(),
        expires_after: Some("1h".into()),
        expire_time: Some(Moment::MAX),
        max_attempts: Some(3),
        timeout: "90s".parse().ok(),
        retry_delays: "5s,1d".parse().ok(),
        token_access: TokenAccess::Shared,
        traceparent: Some(String::new()),
        request_hash: Some(i64::MIN),
        ..due_at(2)
    };
    let rows = [due_at(1), full];
    insert(&store, &rows).await;
    for row in &rows {
        assert_eq!(&store.reader().find(row.id).await.unwrap().unwrap().notification, row);
    }
    assert_eq!(claim(&store, 9).await.into_iter().map(|row| *row.notification).collect::<Vec<_>>(), rows);
}

async fn a_key_is_taken_once_and_a_dropped_transaction_saves_nothing(stack: Stack) {
    let store = open(&stack).await;
    let keyed = |owner: &str, hash| Notification {
        owner: owner.into(),
        key: Some("k".into()),
        request_hash: Some(hash),
        ..due_at(1)
    };
    store.begin().await.unwrap().insert(&[keyed("", 0)], &|row| row.destination).await.unwrap();

    let rows = [keyed("", 1), keyed("", 2), keyed("ann", 3)];
    let taken = Saved::KeyTaken { id: rows[0].id, request_hash: Some(1) };
    assert_eq!(insert(&store, &rows).await, [Saved::Created, taken, Saved::Created]);
    assert_eq!(insert(&store, &[keyed("", 4)]).await, [taken]);
    assert_eq!(ids(&claim(&store, 9).await), [rows[0].id, rows[2].id]);
}

async fn a_claim_takes_due_rows_of_its_lane_in_order_and_only_once(stack: Stack) {
    let store = open(&stack).await;
    let bulk = Notification { priority: Priority::Bulk, ..due_at(1) };
    let rows = [due_at(30), due_at(10), due_at(20), due_at(store.clock().now().0 + 3_600_000), bulk];
    insert(&store, &rows).await;
    assert_eq!(ids(&claim(&store, 2).await), [rows[1].id, rows[2].id]);
    assert_eq!(ids(&claim(&store, 9).await), [rows[0].id]);
    assert_eq!(ids(&claim(&store, 9).await), []);
    assert_eq!(ids(&store.reader().lapsed_claims(Position::START, 9).await.unwrap()), []);

    stack.database().execute("UPDATE delivery SET lease_until = 40 WHERE due = 20").await;
    assert_eq!(ids(&store.reader().lapsed_claims(Position::START, 9).await.unwrap()), [rows[2].id]);
}

async fn a_paused_host_yields_nothing_until_it_is_resumed(stack: Stack) {
    let (store, row) = (open(&stack).await, due_at(10));
    insert(&store, std::slice::from_ref(&row)).await;
    let host = Scope { destination: DESTINATION.host(), app: lane().app };
    store.pause_scope(host, store.clock().now() + LEASE, true).await.unwrap();
    assert_eq!(ids(&claim(&store, 9).await), []);
    let request = ClaimRequest { lane: lane(), from: Position::START, count: 1 };
    let left = store.reader().next_pending(&[request], Moment(10)).await.unwrap();
    assert_eq!((left[0].first, left[0].is_paused), (row.alarm(Moment(10), DESTINATION), true));

    store.resume_scopes(&[host]).await.unwrap();
    assert_eq!(ids(&claim(&store, 9).await), [row.id]);
}

async fn each_outcome_is_recorded_once_and_only_by_its_own_claim(stack: Stack) {
    let store = open(&stack).await;
    insert(&store, &[1, 2, 3, 4, 5].map(due_at)).await;
    let first = claim(&store, 9).await;
    let statuses = [Status::Sent, Status::Pending, Status::Failed, Status::Pending, Status::Expired];
    assert_eq!(record(&store, &first, &every_outcome()).await, statuses);
    assert_eq!(record(&store, &first, &every_outcome()).await, []);
    let mut stored = store.reader().find_all(&ids(&first)).await.unwrap();
    stored.sort_by_key(|row| row.notification.id);
    let progress: Vec<_> =
        stored.iter().map(|row| (row.progress.attempts, row.progress.maybe_sent, row.progress.due)).collect();
    assert_eq!(
        progress,
        [
            (1, false, None),
            (1, true, Some(Moment(70))),
            (1, true, None),
            (0, false, Some(Moment(70))),
            (0, false, None)
        ]
    );

    assert_eq!(claim(&store, 1).await[0].attempt, 2);
    for outcome in every_outcome() {
        assert_eq!(record(&store, &first[1..2], &[outcome]).await, []);
    }
}

async fn a_cancel_overrules_every_outcome_but_a_success(stack: Stack) {
    let store = open(&stack).await;
    insert(&store, &[1, 2, 3, 4, 5].map(due_at)).await;
    let (claimed, transaction) = (claim(&store, 9).await, store.begin().await.unwrap());
    let cancelled = transaction.cancel(&ids(&claimed), CancelReason::Cancelled, "admin").await.unwrap();
    transaction.commit().await.unwrap();
    assert_eq!(cancelled.iter().map(|(_, progress)| progress.status).collect::<Vec<_>>(), [Status::Sending; 5]);
    let statuses = record(&store, &claimed, &every_outcome()).await;
    assert_eq!((statuses[0], &statuses[1..]), (Status::Sent, &[Status::Cancelled; 4][..]));
}

async fn pages_of_a_list_hold_each_row_once_and_pruning_takes_only_finished_ones(stack: Stack) {
    let (store, rows) = (open(&stack).await, [1, 1, 1, 2, 3].map(due_at));
    insert(&store, &rows).await;
    record(&store, &claim(&store, 9).await, &every_outcome()).await;
    let list = async || {
        let (mut filter, mut listed) = (Filter::default(), Vec::new());
        loop {
            let page = store.list(&filter, 2).await.unwrap();
            listed.extend(page.rows.iter().map(|row| row.notification.id));
            let Some(next) = page.next else { return listed };
            filter.cursor = Some(next);
        }
    };
    assert_eq!(list().await, rows.each_ref().map(|row| row.id));

    let transaction = store.begin().await.unwrap();
    assert_eq!(transaction.prune_notifications(Moment(100), &mut PruneCursor::default()).await.unwrap(), 3);
    transaction.commit().await.unwrap();
    assert_eq!(list().await, [rows[1].id, rows[3].id]);
}

async fn a_scan_covers_every_lane_without_reading_all_of_a_backlog(stack: Stack) {
    let (store, mut rows) = (open(&stack).await, (0..9000).map(|_| due_at(10)).collect::<Vec<_>>());
    let in_lane =
        |destination, priority, due| Notification { destination: DestinationId(destination), priority, ..due_at(due) };
    let soon = store.clock().now().0 + 3_600_000;
    let others = (0..2500).map(|number| in_lane(number * 7919 - 5_000_000, Priority::Single, 20));
    let others: Vec<Notification> =
        others.chain([in_lane(i64::MAX, Priority::Bulk, 30), due_at(soon), due_at(soon + 1)]).collect();
    rows.extend(others.iter().cloned().chain([due_at(soon + 2)]));
    insert(&store, &rows).await;

    let (mut scan, mut found) = (PendingScan::new(Position::START, Moment(soon + 1)), std::collections::HashSet::new());
    while let Some(page) = scan.next_page(&store.reader()).await.unwrap() {
        found.extend(page.iter().map(|alarm| alarm.at.id));
    }
    assert!(found.contains(&rows[0].id) && others.iter().all(|row| found.contains(&row.id)));
    assert_eq!(found.len(), 2001 + others.len());
}

async fn a_warm_up_claims_nothing(stack: Stack) {
    let store = open(&stack).await;
    let in_default_lane = Notification { app: String::new(), destination: Lane::default().target, ..due_at(1) };
    insert(&store, &[due_at(1), in_default_lane]).await;
    stack.database().execute("UPDATE delivery SET lane_app = 0 WHERE app = ''").await;
    store.warm_up().await.unwrap();
    assert_eq!(stack.database().number("SELECT count(*) FROM delivery WHERE attempts = 0").await, 2);
    assert_eq!(claim(&store, 10).await.len(), 1);
}
