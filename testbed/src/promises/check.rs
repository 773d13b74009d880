//! Compares what the API acknowledged with what arrived.

use std::collections::{HashMap, HashSet};

use super::index::{Index, by_id};
use super::{Asked, Cancel, History, Letter, Millis, Move, Reaction, Row, Series, Span, Timeliness, Webhook};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Broken {
    /// Its row is gone, or ended in a way that nothing justifies.
    Lost,
    Stuck,
    Early,
    /// By more than the faults explain.
    Late,
    SentAfterCancel,
    SentAtOldTime,
    /// Two senders held the same attempt.
    AttemptRepeated,
    UnexplainedDuplicate,
    /// The row does not tell what the receiver saw.
    WrongRecord,
    /// No acknowledged request accounts for it.
    Unasked,
    WrongLetterCount,
    WrongFiringCount,
    /// A chain's next step is missing, was made twice, or was made though nothing called for it.
    WrongStepCount,
    /// A step was made, or still waited, after its chain was acked.
    StepAfterAck,
    /// It went to an address that its contact did not have at that time.
    WrongAddress,
    SentWhileMuted,
    /// A digest came without an item that it had taken.
    ItemLost,
    /// An item came twice in one digest, or also in another.
    ItemRepeated,
}

#[derive(Debug, Clone)]
pub struct Violation {
    pub broken: Broken,
    pub id: String,
    pub evidence: String,
}

#[derive(Debug, Default)]
pub struct Verdict {
    pub violations: Vec<Violation>,
    /// Sends that followed an accepted one, and that a fault explains.
    pub duplicates: usize,
    /// Second copies of dead letters that a fault explains.
    pub duplicate_letters: usize,
    pub timed: Vec<Timeliness>,
}

pub fn check(history: &History) -> Verdict {
    let index = Index::of(history);
    let mut letters = by_id(history.letters.as_deref().unwrap_or_default(), |letter| Some(&letter.id));
    let firings = history.rows.iter().filter_map(|row| firing(history, row));
    let implied: Vec<Asked> =
        firings.chain(history.chains.iter().flat_map(|chain| chain.asked_steps(&index))).collect();

    let mut verdict = Verdict::default();
    for asked in history.asked.iter().chain(&implied) {
        let id = asked.id.as_str();
        let letters = letters.remove(id).unwrap_or_default();
        Case { history, asked, row: index.row(id), webhooks: index.webhooks_of(id), letters }.judge(&mut verdict);
    }

    let known: HashSet<&str> = history.asked.iter().chain(&implied).map(|asked| asked.id.as_str()).collect();
    let seen = index.ids().chain(letters.into_keys());
    for id in seen.filter(|id| !known.contains(id)).collect::<HashSet<_>>() {
        verdict.violations.push(Violation { broken: Broken::Unasked, id: id.into(), evidence: String::new() });
    }
    verdict.violations.extend(history.series.iter().flat_map(|series| wrong_firings(history, series)));
    verdict.violations.extend(history.chains.iter().flat_map(|chain| chain.violations(&index, history.margin())));
    verdict.violations.extend(history.contacts.iter().flat_map(|contact| contact.violations(&index)));
    verdict.violations.extend(history.wrong_items(&index));
    verdict.violations.sort_by_key(|violation| violation.broken);
    verdict
}

/// A schedule asks for each of its firings. It was deleted after `until`, which may cancel the later ones.
fn firing(history: &History, row: &Row) -> Option<Asked> {
    let series = history.series.iter().find(|series| row.schedule.as_ref() == Some(&series.id))?;
    let cancel = (row.trigger_time > series.until).then_some(Cancel::Possible);
    Some(Asked { id: row.id.clone(), time: row.trigger_time, cancel, ..Asked::default() })
}

fn wrong_firings(history: &History, series: &Series) -> Vec<Violation> {
    let due = (series.first..=series.until).step_by(series.every as usize);
    let mut surplus: HashMap<Millis, i64> = due.map(|time| (time, -1)).collect();
    for row in history.rows.iter().filter(|row| row.schedule.as_ref() == Some(&series.id)) {
        *surplus.entry(row.trigger_time).or_default() +=
            i64::from((series.first..=series.until).contains(&row.trigger_time));
    }
    let violation = |(time, surplus): (Millis, i64)| Violation {
        broken: Broken::WrongFiringCount,
        id: series.id.clone(),
        evidence: format!("{surplus:+} at {time}"),
    };
    surplus.into_iter().filter(|(_, surplus)| *surplus != 0).map(violation).collect()
}

/// All that is known of one notification.
struct Case<'a> {
    history: &'a History,
    asked: &'a Asked,
    row: Option<&'a Row>,
    /// In the order of their attempts.
    webhooks: &'a [&'a Webhook],
    letters: Vec<&'a Letter>,
}

impl Case<'_> {
    fn judge(&self, verdict: &mut Verdict) {
        let Self { history, asked, row, webhooks, letters } = self;
        let mut found = Vec::from_iter(self.ending());
        found.extend(webhooks.iter().filter_map(|webhook| self.timing(webhook)));
        found.extend(webhooks.iter().filter(|webhook| self.defies_cancel(webhook)).map(|_| Broken::SentAfterCancel));
        let timed: Vec<Timeliness> = webhooks.iter().filter_map(|webhook| history.timeliness(asked, webhook)).collect();
        found.extend(timed.iter().filter(|send| send.waited.end > send.deadline).map(|_| Broken::Late));
        for pair in webhooks.windows(2) {
            let (first, second) = (pair[0], pair[1]);
            let was_final = matches!(first.reaction, Reaction::Accepted | Reaction::Rejected);
            if first.attempt == second.attempt {
                found.push(Broken::AttemptRepeated);
            } else if asked.at_most_once || was_final && !history.hides_send(asked, first) {
                found.push(Broken::UnexplainedDuplicate);
            } else {
                verdict.duplicates += usize::from(first.reaction == Reaction::Accepted);
            }
        }
        match self.extra_letters() {
            Some(extra) => verdict.duplicate_letters += extra,
            None => found.push(Broken::WrongLetterCount),
        }
        found.dedup();
        verdict.violations.extend(found.into_iter().map(|broken| {
            Violation {
                broken,
                id: asked.id.clone(),
                evidence: format!("{asked:?}, {row:?}, {webhooks:?}, {letters:?}, {timed:?}")
                    .replace(&format!("id: {:?}, ", asked.id), ""),
            }
        }));
        verdict.timed.extend(timed);
    }

    fn ending(&self) -> Option<Broken> {
        let Some(row) = self.row else { return Some(Broken::Lost) };
        let last = self.webhooks.iter().find(|webhook| webhook.attempt == row.attempts);
        let last_was = |reaction: Reaction| last.is_some_and(|webhook| webhook.reaction == reaction);
        let accepted = self.webhooks.iter().any(|webhook| webhook.reaction == Reaction::Accepted);
        let allowed = if self.asked.at_most_once { 1 } else { self.history.attempts_allowed };
        let justified = match row.status.as_str() {
            "SENT" => accepted,
            "FAILED" => {
                let open = Span { start: row.trigger_time.min(row.finished), end: row.finished };
                let was_tried = last.is_some() || self.history.hides_claim(open);
                last_was(Reaction::Rejected) || row.attempts >= allowed && was_tried
            }
            "CANCELLED" => self.asked.cancel.is_some(),
            "EXPIRED" => self.asked.may_expire,
            _ => return Some(Broken::Stuck),
        };
        let hidden = last.is_some_and(|last| self.history.hides_send(self.asked, last));
        let outcome_is_told = match row.status.as_str() {
            "SENT" => last_was(Reaction::Accepted),
            _ => !last_was(Reaction::Accepted) || hidden,
        };
        let all_are_counted = self.webhooks.iter().all(|webhook| webhook.attempt <= row.attempts);
        let cancel_holds = match self.asked.cancel {
            Some(Cancel::Stopped { .. }) => row.status == "CANCELLED",
            Some(Cancel::TooLate { .. }) => row.status != "FAILED",
            _ => true,
        };
        match justified {
            true => (!(outcome_is_told && all_are_counted && cancel_holds)).then_some(Broken::WrongRecord),
            false => Some(Broken::Lost),
        }
    }

    fn timing(&self, webhook: &Webhook) -> Option<Broken> {
        let is_its_time = match self.asked.moved {
            Some(Move::Done { to, attempts, .. }) if webhook.attempt > attempts => webhook.trigger_time == to,
            Some(Move::Done { to, .. } | Move::Unknown { to }) => [self.asked.time, to].contains(&webhook.trigger_time),
            None => webhook.trigger_time == self.asked.time,
        };
        match is_its_time {
            true => (webhook.arrived < webhook.trigger_time).then_some(Broken::Early),
            false => Some(Broken::SentAtOldTime),
        }
    }

    fn defies_cancel(&self, webhook: &Webhook) -> bool {
        match self.asked.cancel {
            Some(Cancel::Stopped { attempts }) => {
                webhook.attempt > attempts || matches!(webhook.reaction, Reaction::Accepted | Reaction::Unanswered)
            }
            Some(Cancel::Superseded { acknowledged }) => webhook.trigger_time > acknowledged,
            Some(Cancel::TooLate { attempts }) => webhook.attempt > attempts,
            Some(Cancel::Acked { attempts, acknowledged }) => {
                webhook.attempt > attempts || webhook.trigger_time > acknowledged
            }
            Some(Cancel::Possible) | None => false,
        }
    }

    /// How many letters beyond the first a fault explains. `None` if their count is wrong.
    fn extra_letters(&self) -> Option<usize> {
        let (Some(row), Some(_)) = (self.row, &self.history.letters) else { return Some(0) };
        // A late success or a cancel can follow a failure, whose letter is then out already.
        let may_have_failed = row.status == "FAILED"
            || self.webhooks.iter().any(|webhook| webhook.reaction == Reaction::Rejected)
            || row.attempts >= if self.asked.at_most_once { 1 } else { self.history.attempts_allowed };
        let is_right = match self.letters.as_slice() {
            [] => row.status != "FAILED",
            [repeated @ .., _] => may_have_failed && repeated.iter().all(|letter| self.history.hides_confirm(letter)),
        };
        is_right.then_some(self.letters.len().saturating_sub(1))
    }
}
