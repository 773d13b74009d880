//! The promises of a chain: a step is made exactly once if it is due to be, and never after an ack.

use super::index::Index;
use super::{Asked, Broken, Cancel, Millis, Reaction, Row, Span, Violation};

/// A notification with later steps. The first is also among those that were asked for.
#[derive(Debug, Clone)]
pub struct Chain {
    pub first: String,
    /// The `after` of each later step. A step without one is only a fallback.
    pub afters: Vec<Option<Millis>>,
    pub ack: Option<Ack>,
}

/// An ack of a chain's first notification, which was answered with 200.
#[derive(Debug, Clone)]
pub struct Ack {
    /// From the first try to the answer.
    pub span: Span,
    /// Whether the first notification was surely SENT or FAILED already.
    pub found_ended: bool,
    /// The chain's rows, as they were read just after the answer.
    pub rows: Vec<Row>,
}

impl Ack {
    /// What it promises of one row of its chain.
    pub fn cancel_of(&self, id: &str) -> Cancel {
        let attempts = self.row(id).map_or(0, |row| row.attempts);
        Cancel::Acked { attempts, acknowledged: self.span.end }
    }

    fn row(&self, id: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.id == id)
    }
}

impl Chain {
    /// A chain asks for each of its steps, which is then judged like any other notification.
    pub(super) fn asked_steps(&self, index: &Index) -> Vec<Asked> {
        let asked = |step: &&Row| Asked {
            id: step.id.clone(),
            acknowledged: step.created,
            time: step.trigger_time,
            is_armed_by_consumer: true,
            cancel: self.ack.as_ref().map(|ack| ack.cancel_of(&step.id)),
            writes: self.ack.iter().map(|ack| ack.span).collect(),
            ..Asked::default()
        };
        self.links(index).flat_map(|parent| index.steps_after(&parent.id)).map(asked).collect()
    }

    pub(super) fn violations(&self, index: &Index, margin: Millis) -> Vec<Violation> {
        let judge = |(parent, &after): (&Row, &Option<Millis>)| {
            let broken = self.judge_link(index, parent, after, margin)?;
            let evidence = format!("{self:?}, {parent:?}, {:?}", index.steps_after(&parent.id));
            Some(Violation { broken, id: parent.id.clone(), evidence })
        };
        self.links(index).zip(&self.afters).filter_map(judge).collect()
    }

    /// The rows that exist and have a next step to make, from the first on.
    fn links<'a>(&self, index: &'a Index) -> impl Iterator<Item = &'a Row> {
        let next = |parent: &&Row| index.steps_after(&parent.id).first().copied();
        std::iter::successors(index.row(&self.first), next).take(self.afters.len())
    }

    fn judge_link(&self, index: &Index, parent: &Row, after: Option<Millis>, margin: Millis) -> Option<Broken> {
        let arrival = |reaction: Reaction| {
            index.webhooks_of(&parent.id).iter().find(|webhook| webhook.reaction == reaction).map(|it| it.arrived)
        };
        let leads_on = parent.status == "FAILED" || parent.status == "SENT" && after.is_some();
        let step = match index.steps_after(&parent.id) {
            [] => {
                let was_free = self.ack.as_ref().is_none_or(|ack| ack.found_ended && parent.id == self.first);
                return (leads_on && was_free).then_some(Broken::WrongStepCount);
            }
            [step] => step,
            _ => return Some(Broken::WrongStepCount),
        };
        // An ack cancels a step that has FAILED, which may have led on before that.
        let had_failed = parent.status == "CANCELLED" && self.ack.is_some() && arrival(Reaction::Rejected).is_some();
        let soonest = arrival(Reaction::Accepted).zip(after).map(|(arrived, after)| arrived + after - margin);
        if self.ack.as_ref().is_some_and(|ack| ack.row(&step.id).is_none_or(|seen| seen.status == "PENDING")) {
            Some(Broken::StepAfterAck)
        } else if !leads_on && !had_failed {
            Some(Broken::WrongStepCount)
        } else {
            let is_early = parent.status == "SENT" && soonest.is_some_and(|soonest| step.trigger_time < soonest);
            is_early.then_some(Broken::Early)
        }
    }
}
