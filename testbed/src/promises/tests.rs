use super::Broken::*;
use super::Reaction::*;
use super::*;

pub(super) const DUE: Millis = 100_000;
const LEASE: Millis = 4000;
const MARGIN: Millis = 250;

/// One notification that is due at [`DUE`], with a webhook for each `(attempt, arrival, reaction)`.
pub(super) fn story(status: &str, attempts: i64, webhooks: &[(i64, Millis, Reaction)]) -> History {
    let webhook = |&(attempt, arrived, reaction)| Webhook {
        id: "a".into(),
        attempt,
        path: String::new(),
        items: Vec::new(),
        trigger_time: DUE,
        arrived,
        answered: arrived,
        reaction,
        healthy: false,
    };
    let row =
        Row { id: "a".into(), status: status.into(), attempts, trigger_time: DUE, finished: DUE, ..Row::default() };
    History {
        asked: vec![Asked { id: "a".into(), time: DUE, ..Asked::default() }],
        webhooks: webhooks.iter().map(webhook).collect(),
        rows: vec![row],
        lease: LEASE,
        reconcile_every: 2000,
        horizon: 8000,
        attempts_allowed: 3,
        ..History::default()
    }
}

pub(super) fn sent() -> History {
    story("SENT", 1, &[(1, DUE, Accepted)])
}

pub(super) fn sent_twice() -> History {
    story("SENT", 2, &[(1, DUE, Accepted), (2, DUE + 5000, Accepted)])
}

impl History {
    pub(super) fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub(super) fn under(self, harm: Harm, start: Millis) -> Self {
        self.during(harm, start, start + 500)
    }

    fn during(self, harm: Harm, start: Millis, end: Millis) -> Self {
        self.with(|history| history.faults.push(Fault { name: "a fault".into(), harm, span: Span { start, end } }))
    }

    /// The letters come 15 s apart.
    fn lettered(self, count: i64) -> Self {
        let letter = |number| Letter { id: "a".into(), posted: Span::at(DUE + number * 15_000) };
        self.with(|history| history.letters = Some((0..count).map(letter).collect()))
    }

    pub(super) fn broken(&self) -> Vec<Broken> {
        check(self).violations.iter().map(|violation| violation.broken).collect()
    }
}

#[test]
fn a_send_on_time_and_retries_after_refusals_or_silence_break_nothing() {
    assert_eq!(sent().broken(), []);
    let retried = story("SENT", 3, &[(1, DUE, Deferred), (2, DUE + 1, Unanswered), (3, DUE + 2, Accepted)]);
    assert_eq!((retried.broken(), check(&retried).duplicates), (vec![], 0));
}

#[test]
fn an_ending_that_nothing_justifies_is_a_loss() {
    assert_eq!(sent().with(|history| history.rows.clear()).broken(), [Lost]);
    for status in ["SENT", "FAILED", "CANCELLED", "EXPIRED"] {
        assert_eq!(story(status, 1, &[(1, DUE, Deferred)]).broken(), [Lost], "{status}");
    }
    assert_eq!(story("FAILED", 1, &[(1, DUE, Rejected)]).broken(), []);
    assert_eq!(story("FAILED", 3, &[(3, DUE, Deferred)]).broken(), []);
}

#[test]
fn a_row_that_is_still_open_is_stuck() {
    assert_eq!(story("PENDING", 0, &[]).broken(), [Stuck]);
    assert_eq!(story("SENDING", 1, &[(1, DUE, Accepted)]).broken(), [Stuck]);
}

#[test]
fn one_millisecond_early_is_early() {
    assert_eq!(story("SENT", 1, &[(1, DUE - 1, Accepted)]).broken(), [Early]);
}

#[test]
fn after_a_cancel_that_answered_200_only_earlier_refusals_may_exist() {
    let cancelled = |attempts, webhooks| {
        story("CANCELLED", 1, webhooks).with(|history| history.asked[0].cancel = Some(Cancel::Stopped { attempts }))
    };
    assert_eq!(cancelled(1, &[(1, DUE, Deferred)]).broken(), []);
    assert_eq!(cancelled(0, &[(1, DUE, Deferred)]).broken(), [SentAfterCancel]);
    assert_eq!(cancelled(1, &[(1, DUE, Unanswered)]).broken(), [SentAfterCancel]);
}

#[test]
fn after_a_cancel_that_answered_409_the_attempt_under_way_is_the_last() {
    let refused = |history: History| history.with(|it| it.asked[0].cancel = Some(Cancel::TooLate { attempts: 1 }));
    assert_eq!(refused(sent()).broken(), []);
    assert_eq!(refused(story("CANCELLED", 1, &[(1, DUE, Deferred)])).broken(), []);
    assert_eq!(refused(story("SENT", 2, &[(1, DUE, Deferred), (2, DUE + 200, Accepted)])).broken(), [SentAfterCancel]);
    assert_eq!(refused(story("FAILED", 1, &[(1, DUE, Rejected)])).broken(), [WrongRecord]);
}

#[test]
fn a_failure_with_no_send_needs_a_fault_that_can_lose_a_claim() {
    assert_eq!(story("FAILED", 3, &[]).under(Harm::DatabaseCut, DUE).broken(), []);
    assert_eq!(story("FAILED", 3, &[]).under(Harm::BrokerAway, DUE).broken(), [Lost]);
}

#[test]
fn a_reminder_whose_event_had_changed_before_its_time_must_not_arrive() {
    let changed =
        |acknowledged| sent().with(|history| history.asked[0].cancel = Some(Cancel::Superseded { acknowledged }));
    assert_eq!(changed(DUE - 1).broken(), [SentAfterCancel]);
    assert_eq!(changed(DUE + 1).broken(), []);
}

#[test]
fn every_attempt_after_a_move_has_the_new_time() {
    let moved = |moved| sent().with(|history| history.asked[0].moved = Some(moved));
    assert_eq!(moved(Move::Done { to: DUE + 900, attempts: 0, acknowledged: 0 }).broken(), [SentAtOldTime]);
    assert_eq!(moved(Move::Unknown { to: DUE + 900 }).broken(), []);
    let relabelled = moved(Move::Done { to: DUE + 900, attempts: 0, acknowledged: 0 });
    assert_eq!(relabelled.with(|history| history.webhooks[0].trigger_time = DUE + 900).broken(), [Early]);
}

#[test]
fn only_a_fault_that_can_hide_an_outcome_explains_a_duplicate() {
    for harm in [Harm::ConsumerKilled, Harm::ConsumerFrozen, Harm::DatabaseAway, Harm::Stall] {
        let explained = sent_twice().under(harm, DUE);
        assert_eq!((explained.broken(), check(&explained).duplicates), (vec![], 1), "{harm:?}");
        assert_eq!(explained.with(|history| history.asked[0].at_most_once = true).broken(), [UnexplainedDuplicate]);
    }
    for harm in [
        Harm::None,
        Harm::Stopped,
        Harm::BrokerSilent,
        Harm::ProducerKilled,
        Harm::ProducerFrozen,
        Harm::BrokerAway,
        Harm::QueuePurged,
        Harm::QueueDeleted,
        Harm::DatabaseCut,
    ] {
        assert_eq!(sent_twice().under(harm, DUE).broken(), [UnexplainedDuplicate], "{harm:?}");
    }
}

#[test]
fn a_fault_explains_a_duplicate_only_if_it_strikes_during_the_first_send() {
    let slow = || sent_twice().with(|history| history.webhooks[0].answered = DUE + 700);
    for (harm, start, end, explains) in [
        (Harm::ConsumerKilled, 700 + MARGIN, 2000, true),
        (Harm::ConsumerKilled, 701 + MARGIN, 2000, false),
        (Harm::ConsumerKilled, -1 - MARGIN, 2000, false),
        (Harm::ConsumerFrozen, -5000, 0, true),
        (Harm::ConsumerFrozen, -2000, 3000, false),
        (Harm::DatabaseAway, -2000, 3000, true),
        (Harm::DatabaseAway, -2000, -1 - MARGIN, false),
        (Harm::Stall, -1000, -1 - MARGIN, false),
    ] {
        assert_eq!(slow().during(harm, DUE + start, DUE + end).broken().is_empty(), explains, "{harm:?} at {start}");
    }
    let lenient = sent_twice().with(|history| history.slack = 60_000);
    assert_eq!(lenient.under(Harm::ConsumerKilled, DUE + LEASE / 2 + 1).broken(), [UnexplainedDuplicate]);
}

#[test]
fn a_frozen_producer_explains_a_duplicate_only_of_the_row_that_it_was_writing() {
    let written = |start, end| {
        let history = sent_twice().during(Harm::ProducerFrozen, DUE + 10, DUE + 5000);
        history.with(|history| history.asked[0].writes.push(Span { start: DUE + start, end: DUE + end }))
    };
    assert_eq!(written(5, 5000).broken(), []);
    assert_eq!(written(-20, 5).broken(), [UnexplainedDuplicate]);
    assert_eq!(written(15, 5000).broken(), [UnexplainedDuplicate]);
}

/// Asserts that this attempt may arrive `most` after its time at a healthy receiver, and no later.
#[track_caller]
fn may_be_late(most: Millis, attempt: i64, circumstances: impl Fn(History) -> History) {
    let late = |by| story("SENT", attempt, &[(attempt, DUE + by, Accepted)]).with(|it| it.webhooks[0].healthy = true);
    assert_eq!(circumstances(late(most)).broken(), []);
    assert_eq!(circumstances(late(most + 1)).broken(), [Late]);
}

#[test]
fn with_no_fault_a_send_has_a_second_and_the_slack_from_when_its_time_was_known() {
    may_be_late(1000, 1, |history| history);
    may_be_late(1000, 1, |history| history.under(Harm::None, DUE).under(Harm::Stopped, DUE));
    may_be_late(1300, 1, |history| history.with(|history| history.slack = 300));
    may_be_late(1700, 1, |history| history.with(|history| history.asked[0].acknowledged = DUE + 700));
}

#[test]
fn a_broker_that_is_away_excuses_only_the_moment_it_takes_to_notice() {
    may_be_late(2000, 1, |history| history.during(Harm::BrokerAway, DUE, DUE + 60_000));
    may_be_late(1000, 1, |history| history.during(Harm::BrokerAway, DUE - 1000, DUE + 60_000));
    let silent = |history: History| history.during(Harm::BrokerSilent, DUE - 2000, DUE + 3000);
    may_be_late(1000, 1, silent);
    may_be_late(4000, 1, |history| silent(history).under(Harm::Stopped, DUE - 1000));
}

#[test]
fn a_killed_consumers_claim_is_sent_within_the_lease_and_five_seconds() {
    may_be_late(LEASE + 5000, 2, |history| history.under(Harm::ConsumerKilled, DUE));
    may_be_late(4000, 1, |history| history.under(Harm::ConsumerKilled, DUE));
    may_be_late(1000, 2, |history| history.under(Harm::ConsumerKilled, DUE - 1000));
}

#[test]
fn a_row_whose_alarm_may_be_lost_waits_for_one_pass_of_the_reconciler() {
    may_be_late(4000, 1, |history| history.under(Harm::QueuePurged, DUE - 3000));
    may_be_late(1000, 1, |history| history.under(Harm::QueuePurged, DUE - 9000));
    let asked_at = |time| move |history: History| history.with(|it| it.asked[0].acknowledged = time);
    may_be_late(4000, 1, |history| asked_at(DUE - 3000)(history).under(Harm::ProducerKilled, DUE - 3000));
    may_be_late(1000, 1, |history| asked_at(DUE - 9000)(history).under(Harm::ProducerKilled, DUE - 3000));
}

#[test]
fn outages_add_up_only_if_the_next_begins_while_the_row_may_still_wait() {
    let first = |history: History| history.during(Harm::DatabaseAway, DUE, DUE + 4000);
    may_be_late(9000, 1, first);
    may_be_late(18_000, 1, |history| first(history).during(Harm::DatabaseAway, DUE + 9000, DUE + 13_000));
    may_be_late(9000, 1, |history| first(history).during(Harm::DatabaseAway, DUE + 9001, DUE + 13_000));
}

#[test]
fn no_fault_explains_one_attempt_arriving_twice() {
    let twice = story("SENT", 1, &[(1, DUE, Accepted), (1, DUE, Accepted)]);
    assert_eq!(twice.under(Harm::ConsumerKilled, DUE).broken(), [AttemptRepeated]);
}

#[test]
fn a_row_must_tell_what_the_receiver_saw() {
    let overwritten = story("SENT", 2, &[(1, DUE, Accepted), (2, DUE, Deferred)]);
    assert_eq!(overwritten.under(Harm::ConsumerKilled, DUE).broken(), [WrongRecord]);
    let uncounted = sent_twice().with(|history| history.rows[0].attempts = 1);
    assert_eq!(uncounted.under(Harm::ConsumerKilled, DUE).broken(), [WrongRecord]);
    let forgotten = story("FAILED", 3, &[(3, DUE, Accepted)]);
    assert_eq!(forgotten.broken(), [WrongRecord]);
    assert_eq!(forgotten.under(Harm::ConsumerKilled, DUE).broken(), []);
}

#[test]
fn a_row_or_a_webhook_that_no_request_accounts_for_is_reported() {
    assert_eq!(sent().with(|history| history.asked.clear()).broken(), [Unasked]);
    assert_eq!(sent().with(|history| (history.asked, history.rows) = (vec![], vec![])).broken(), [Unasked]);
}

#[test]
fn a_failure_has_one_letter_unless_a_fault_hid_the_confirm() {
    let failed = || story("FAILED", 1, &[(1, DUE, Rejected)]);
    assert_eq!(failed().lettered(1).broken(), []);
    assert_eq!(failed().lettered(2).under(Harm::BrokerAway, DUE).broken(), []);
    assert_eq!(failed().lettered(2).under(Harm::DatabaseCut, DUE).broken(), []);
    for wrong in [
        failed().lettered(0).under(Harm::BrokerAway, DUE),
        failed().lettered(2).under(Harm::None, DUE),
        failed().lettered(2).under(Harm::QueuePurged, DUE),
        failed().lettered(2).under(Harm::ProducerFrozen, DUE),
        failed().lettered(2).under(Harm::BrokerAway, DUE + MARGIN + 1),
        failed().lettered(3).under(Harm::BrokerAway, DUE),
    ] {
        assert_eq!(wrong.broken(), [WrongLetterCount], "{:?}", wrong.faults);
    }
    assert_eq!(sent().lettered(1).broken(), [WrongLetterCount]);
}

#[test]
fn a_schedule_has_exactly_one_row_for_each_firing() {
    let fired = |until| {
        sent().with(|history| {
            history.asked.clear();
            history.rows[0].schedule = Some("s".into());
            history.series.push(Series { id: "s".into(), first: DUE, every: 1000, until });
        })
    };
    assert_eq!(fired(DUE + 999).broken(), []);
    assert_eq!(fired(DUE + 1000).broken(), [WrongFiringCount]);
    let doubled = fired(DUE).with(|history| {
        history.rows.push(Row { id: "b".into(), ..history.rows[0].clone() });
        history.webhooks.push(Webhook { id: "b".into(), ..history.webhooks[0].clone() });
    });
    assert_eq!(doubled.broken(), [WrongFiringCount]);
}
