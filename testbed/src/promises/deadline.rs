//! How late a send to a healthy receiver may be, given the faults that it met.

use super::{Asked, Fault, Harm, History, Millis, Move, Span, Webhook};

/// The bound with no fault, and with the broker away.
const ON_TIME: Millis = 1000;
/// How long a probe or a publisher takes to doubt the broker.
const NOTICING: Millis = 1000;
/// Beyond the lease, for another consumer to do a lost one's work.
const TAKEOVER: Millis = 5000;
/// The reconciler leaves a row alone until it is this late.
const GRACE: Millis = 1000;
/// The longest pause between two tries to reach the database.
const RECONNECTING: Millis = 2000;
/// Until a deleted queue that no publisher has missed is declared again.
const REDECLARING: Millis = 30_000;

/// One send to a healthy receiver.
#[derive(Debug, Clone, Copy)]
pub struct Timeliness {
    /// From its time, or from when that was acknowledged, to its arrival.
    pub waited: Span,
    pub deadline: Millis,
    /// Whether a fault moved the deadline.
    pub was_extended: bool,
}

impl History {
    /// `None` if it has a reason of its own to be late, or its time is not known.
    pub(super) fn timeliness(&self, asked: &Asked, webhook: &Webhook) -> Option<Timeliness> {
        let known = match asked.moved {
            _ if !webhook.healthy => return None,
            Some(Move::Unknown { .. }) => return None,
            Some(Move::Done { acknowledged, .. }) => acknowledged,
            None => asked.acknowledged,
        };
        let (due, allowance) = (webhook.trigger_time.max(known), ON_TIME + self.slack);
        let mut deadline = due + allowance;
        for fault in &self.faults {
            if fault.span.start > deadline {
                break;
            }
            let waiting = Span { start: due, end: deadline };
            if webhook.attempt > 1 && self.interrupts(fault, waiting) {
                let lost = if fault.harm == Harm::ConsumerKilled { fault.span.start } else { fault.span.end };
                deadline = deadline.max(lost + self.lease + TAKEOVER + self.slack);
            }
            if let Some(free) = self.holds_until(fault, asked, known, due) {
                deadline = deadline.max(free + allowance);
            }
        }
        let waited = Span { start: due, end: webhook.arrived.max(due) };
        Some(Timeliness { waited, deadline, was_extended: deadline > due + allowance })
    }

    /// Until when `fault` can keep a row from being claimed, whose time was settled at `known`.
    fn holds_until(&self, fault: &Fault, asked: &Asked, known: Millis, due: Millis) -> Option<Millis> {
        let Span { start, end } = fault.span;
        let (margin, length) = (self.margin(), end - start);
        // With its alarm lost, it waits for the reconciler.
        let reconciled = due.max(start) + GRACE + self.reconcile_every;
        let was_being_armed = fault.span.touches(Span { start: known, end: known + NOTICING }, margin);
        match fault.harm {
            Harm::None | Harm::Stopped => None,
            // The broker deals alarms to a silent connection, and the consumer that would notice is gone.
            Harm::BrokerSilent if self.loses_consumer(fault.span) => Some(end),
            Harm::BrokerAway | Harm::BrokerSilent => Some(start + NOTICING),
            Harm::QueuePurged => (known <= end + margin && due <= end + self.horizon).then_some(reconciled),
            Harm::QueueDeleted => (due <= end + REDECLARING + self.horizon).then_some(reconciled),
            Harm::ProducerFrozen if self.locks(fault, asked) => Some(reconciled.max(end)),
            Harm::ProducerKilled | Harm::ProducerFrozen => was_being_armed.then_some(reconciled),
            Harm::ConsumerKilled => {
                let was_dealt_to_it = due <= start + self.dealt_after_kill + margin;
                (was_dealt_to_it || asked.is_armed_by_consumer && was_being_armed).then_some(reconciled)
            }
            // The broker goes on dealing alarms to it.
            Harm::ConsumerFrozen => Some(end + length / 2),
            // A commit whose answer was lost has no alarm, and a backlog takes time to send.
            Harm::DatabaseAway | Harm::DatabaseCut => {
                let free = end + RECONNECTING.min(length + margin) + length / 2;
                Some(if was_being_armed { free.max(reconciled) } else { free })
            }
            Harm::Stall => Some(end + length),
        }
    }

    fn loses_consumer(&self, span: Span) -> bool {
        let ends_a_process = |fault: &&Fault| matches!(fault.harm, Harm::ConsumerKilled | Harm::Stopped);
        self.faults.iter().filter(ends_a_process).any(|fault| fault.span.touches(span, 0))
    }
}
