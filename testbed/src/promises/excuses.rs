//! Which faults can hide an outcome, and when. Only those excuse a repeat.

use super::{Asked, Fault, Harm, History, Letter, Millis, Span, Webhook};

/// From an answer to its record, on an idle machine.
const RECORDING: Millis = 250;
/// A broker that has just come back may take a message, and not confirm it within the publisher's time limit.
const CONFIRMING: Millis = 3000;

impl History {
    /// How far apart two moments may be, and still count as one.
    pub(super) fn margin(&self) -> Millis {
        (RECORDING + self.slack).min(self.lease / 2)
    }

    /// Whether the answer to `webhook` may have gone unrecorded until its lease ran out.
    pub(super) fn hides_send(&self, asked: &Asked, webhook: &Webhook) -> bool {
        let sending = Span { start: webhook.arrived, end: webhook.answered };
        self.faults.iter().any(|fault| match fault.harm {
            // The record is simply written again.
            Harm::DatabaseCut => false,
            Harm::ProducerFrozen => self.locks(fault, asked) && fault.span.touches(sending, self.margin()),
            _ => self.interrupts(fault, sending),
        })
    }

    /// Whether an attempt may have been claimed within `span`, and never made.
    pub(super) fn hides_claim(&self, span: Span) -> bool {
        self.faults.iter().any(|fault| self.interrupts(fault, span))
    }

    /// Whether the broker's confirm of `letter` may have gone unheard or unrecorded.
    pub(super) fn hides_confirm(&self, letter: &Letter) -> bool {
        self.faults.iter().any(|fault| match fault.harm {
            Harm::BrokerAway | Harm::BrokerSilent | Harm::QueueDeleted => {
                Span { end: fault.span.end + CONFIRMING, ..fault.span }.touches(letter.posted, self.margin())
            }
            _ => self.interrupts(fault, letter.posted),
        })
    }

    /// Whether the producer was writing this very row when `freeze` began, and so may have held its lock.
    pub(super) fn locks(&self, freeze: &Fault, asked: &Asked) -> bool {
        asked.writes.iter().any(|write| write.touches(Span::at(freeze.span.start), 0))
    }

    /// Whether `fault` can come between a consumer and the database in the middle of `work`.
    pub(super) fn interrupts(&self, Fault { harm, span, .. }: &Fault, work: Span) -> bool {
        let is_at = |time: Millis| work.touches(Span::at(time), self.margin());
        match harm {
            Harm::ConsumerKilled => is_at(span.start),
            // What happens in between is another consumer's work. On waking, it finishes what it had begun.
            Harm::ConsumerFrozen => is_at(span.start) || is_at(span.end),
            Harm::DatabaseAway | Harm::DatabaseCut | Harm::Stall => span.touches(work, self.margin()),
            _ => false,
        }
    }
}
