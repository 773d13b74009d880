//! Shows that each rule about chains, contacts and digests can be kept, and can be broken.

use super::Broken::*;
use super::Reaction::*;
use super::tests::{DUE, sent, sent_twice, story};
use super::*;

const AFTER: Millis = 1000;

fn rejected() -> History {
    story("FAILED", 1, &[(1, DUE, Rejected)])
}

fn profile(address: &str, is_muted: bool) -> Profile {
    Profile { address: address.into(), is_muted }
}

impl History {
    /// Makes its notification the first of a chain.
    fn then(self, afters: &[Option<Millis>]) -> Self {
        self.with(|history| history.chains.push(Chain { first: "a".into(), afters: afters.to_vec(), ack: None }))
    }

    /// Adds a step that was sent at its time.
    fn step(mut self, id: &str, parent: &str, time: Millis) -> Self {
        let (model, parent) = (sent(), Some(parent.into()));
        self.rows.push(Row { id: id.into(), parent, trigger_time: time, ..model.rows[0].clone() });
        self.webhooks.push(Webhook { id: id.into(), trigger_time: time, arrived: time, ..model.webhooks[0].clone() });
        self
    }

    /// Acks the chain at `time`, just after which each `(id, status, attempts)` was read.
    fn acked(self, time: Millis, found_ended: bool, seen: &[(&str, &str, i64)]) -> Self {
        let row = |&(id, status, attempts): &(&str, &str, i64)| Row {
            id: id.into(),
            status: status.into(),
            attempts,
            ..Row::default()
        };
        let ack = Ack { span: Span::at(time), found_ended, rows: seen.iter().map(row).collect() };
        self.with(|history| history.chains[0].ack = Some(ack))
    }

    /// Its notification was for a contact that changed at `time`, and every webhook went to `/old`.
    fn for_contact(mut self, old: Profile, new: Profile, time: Millis) -> Self {
        self.webhooks.iter_mut().for_each(|webhook| webhook.path = "/old".into());
        self.asked[0].cancel = Some(Cancel::Possible);
        self.contacts.push(Contact {
            profile: old,
            change: Some((new, Span::at(time))),
            notifications: vec!["a".into()],
        });
        self
    }

    /// Its notification took the item `x`, and its webhooks carried these items.
    fn carrying(mut self, items: &[&[&str]]) -> Self {
        for (webhook, names) in self.webhooks.iter_mut().zip(items) {
            webhook.items = names.iter().map(|&name| name.into()).collect();
        }
        self.items.push(Item { name: "x".into(), notification: "a".into() });
        self
    }
}

#[test]
fn a_step_is_made_exactly_once_after_a_failure_or_after_a_success_that_escalates() {
    for chain in [rejected().then(&[None]), sent().then(&[Some(AFTER)])] {
        assert_eq!(chain.broken(), [WrongStepCount]);
        let once = chain.step("b", "a", DUE + AFTER);
        assert_eq!(once.broken(), []);
        assert_eq!(once.step("c", "a", DUE + AFTER).broken(), [WrongStepCount]);
    }
    assert_eq!(sent().then(&[Some(0), Some(0)]).step("b", "a", DUE).broken(), [WrongStepCount]);
}

#[test]
fn a_fallback_does_not_follow_a_success_and_a_chain_has_no_more_steps_than_it_was_given() {
    assert_eq!(sent().then(&[None]).broken(), []);
    assert_eq!(sent().then(&[None]).step("b", "a", DUE).broken(), [WrongStepCount]);
    assert_eq!(rejected().then(&[None]).step("b", "a", DUE).step("c", "b", DUE).broken(), [Unasked]);
}

#[test]
fn a_step_waits_for_its_after_and_must_then_arrive() {
    assert_eq!(sent().then(&[Some(AFTER)]).step("b", "a", DUE).broken(), [Early]);
    let made = sent().then(&[Some(AFTER)]).step("b", "a", DUE + AFTER);
    assert_eq!(made.with(|history| history.webhooks.truncate(1)).broken(), [Lost]);
}

#[test]
fn an_ack_excuses_a_missing_step_only_if_it_came_before_the_ending() {
    let chain = sent().then(&[Some(AFTER)]);
    assert_eq!(chain.clone().acked(DUE, false, &[("a", "SENDING", 1)]).broken(), []);
    assert_eq!(chain.acked(DUE, true, &[("a", "SENT", 1)]).broken(), [WrongStepCount]);
}

#[test]
fn no_step_is_made_waits_or_begins_after_an_ack() {
    let (chain, late) = (sent().then(&[Some(AFTER)]).step("b", "a", DUE + AFTER), DUE + AFTER);
    let broken = |time, seen: &[(&str, &str, i64)]| chain.clone().acked(time, true, seen).broken();
    assert_eq!(broken(late, &[("b", "SENDING", 1)]), []);
    assert_eq!(broken(late, &[]), [SentAfterCancel, StepAfterAck]);
    assert_eq!(broken(late, &[("b", "PENDING", 1)]), [StepAfterAck]);
    assert_eq!(broken(late, &[("b", "CANCELLED", 0)]), [SentAfterCancel]);
    assert_eq!(broken(late - 1, &[("b", "SENT", 1)]), [SentAfterCancel]);
}

#[test]
fn a_consumer_that_is_killed_as_it_makes_a_step_leaves_that_step_to_the_reconciler() {
    let late = sent().then(&[Some(AFTER)]).step("b", "a", DUE + AFTER).with(|history| {
        history.rows[1].created = DUE;
        history.webhooks[1] = Webhook { arrived: DUE + AFTER + 3000, healthy: true, ..history.webhooks[1].clone() };
    });
    assert_eq!(late.clone().under(Harm::ConsumerKilled, DUE).broken(), []);
    assert_eq!(late.under(Harm::ConsumerKilled, DUE - 5000).broken(), [Late]);
}

#[test]
fn nothing_goes_to_an_address_that_was_replaced_well_before_or_that_is_not_given_yet() {
    let moved = |from, to, time| sent().for_contact(profile(from, false), profile(to, false), time).broken();
    assert_eq!(moved("/old", "/new", DUE - 249), []);
    assert_eq!(moved("/old", "/new", DUE - 250), [WrongAddress]);
    assert_eq!(moved("/older", "/old", DUE), []);
    assert_eq!(moved("/older", "/old", DUE + 1), [WrongAddress]);
}

#[test]
fn a_mute_stops_what_is_due_well_after_it_and_nothing_else() {
    let muted = |history: History, time| history.for_contact(profile("/old", false), profile("/old", true), time);
    assert_eq!(muted(sent(), DUE).broken(), []);
    assert_eq!(muted(sent(), DUE - 1000).broken(), [SentWhileMuted]);

    let cancelled = || story("CANCELLED", 0, &[]);
    assert_eq!(muted(cancelled(), DUE).broken(), []);
    assert_eq!(muted(cancelled(), DUE + 1000).broken(), [Lost]);
    assert_eq!(cancelled().for_contact(profile("/old", true), profile("/old", false), DUE - 1000).broken(), [Lost]);
}

#[test]
fn an_item_is_once_in_every_attempt_of_its_own_notification_and_in_no_other() {
    assert_eq!(sent().carrying(&[&["w", "x"]]).broken(), []);
    assert_eq!(sent().carrying(&[&["w"]]).broken(), [ItemLost]);
    assert_eq!(sent().carrying(&[&["x", "x"]]).broken(), [ItemRepeated]);

    let repeated = || sent_twice().under(Harm::ConsumerKilled, DUE);
    assert_eq!(repeated().carrying(&[&["x"], &["x"]]).broken(), []);
    assert_eq!(repeated().carrying(&[&["x"], &[]]).broken(), [ItemLost]);

    let two = || rejected().then(&[None]).step("b", "a", DUE);
    assert_eq!(two().carrying(&[&["x"], &["y"]]).broken(), []);
    assert_eq!(two().carrying(&[&["x"], &["x"]]).broken(), [ItemRepeated]);
}
