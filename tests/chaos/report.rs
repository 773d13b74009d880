//! What a run prints.

use std::collections::{BTreeMap, HashSet};

use testbed::Timer;
use testbed::promises::{Asked, Cancel, Fault, Harm, History, Millis, Span, Verdict};

use crate::options::Options;

/// How long after its end a fault still counts as under way.
const AFTERMATH: Millis = 2000;
const EXAMPLES: usize = 2;

pub struct Report {
    pub timer: Timer,
    pub history: History,
    pub verdict: Verdict,
    pub complaints: Vec<String>,
    pub posts: Vec<Span>,
    pub took: Millis,
}

impl Report {
    pub fn print(&self, options: &Options) {
        let Self { history, verdict, .. } = self;
        let mut endings: BTreeMap<&str, usize> = BTreeMap::new();
        history.rows.iter().for_each(|row| *endings.entry(&row.status).or_default() += 1);
        let endings: Vec<String> = endings.iter().map(|(status, count)| format!("{count} {status}")).collect();
        let count = |has: fn(&Asked) -> bool| history.asked.iter().filter(|asked| has(asked)).count();
        let (moves, cancels) = (count(|asked| asked.moved.is_some()), count(is_cancelled));
        let firings = history.rows.iter().filter(|row| row.schedule.is_some()).count();
        let (stalls, injected): (Vec<&Fault>, Vec<&Fault>) =
            history.faults.iter().partition(|fault| fault.harm == Harm::Stall);
        let stalled: Millis = stalls.iter().map(|stall| stall.span.end - stall.span.start).sum();

        let _one_report_at_a_time = std::io::stdout().lock();
        println!("{}: {} faults in {} s", self.timer.name(), injected.len(), self.took / 1000);
        if let Some(Fault { name, span, .. }) = injected.iter().max_by_key(|fault| fault.span.end - fault.span.start) {
            println!("  the longest was {name}, at {} ms", span.end - span.start);
        }
        println!("  the machine stalled {} times, for {stalled} ms in all", stalls.len());
        println!("  {} notifications: {}", history.rows.len(), endings.join(", "));
        println!(
            "  {moves} moves, {cancels} cancels, {} reminders, {firings} firings",
            count(|asked| asked.may_expire)
        );
        self.print_features();
        println!(
            "  {} webhooks, of which {} duplicates that a fault explains",
            history.webhooks.len(),
            verdict.duplicates
        );
        if let Some(letters) = &history.letters {
            let extra = verdict.duplicate_letters;
            println!("  {} dead letters, of which {extra} copies that a fault explains", letters.len());
        }
        let plain = verdict.timed.iter().filter(|send| !send.was_extended);
        let plain: Vec<Millis> = plain.map(|send| send.waited.end - send.waited.start).collect();
        let (timed, extended) = (verdict.timed.len(), verdict.timed.len() - plain.len());
        println!("  {timed} sends had a deadline, with {} ms of slack; a fault extended {extended}", history.slack);
        println!("  the others were late by p50 / p99 / worst (count): {}", spread(plain));
        self.print_costs(options.apart);
        for alike in verdict.violations.chunk_by(|a, b| a.broken == b.broken) {
            println!("  VIOLATED {:?}: {} times", alike[0].broken, alike.len());
            alike.iter().take(EXAMPLES).for_each(|example| println!("    {}: {}", example.id, example.evidence));
        }
        self.complaints.iter().take(10).for_each(|complaint| println!("  VIOLATED: {complaint}"));
        if verdict.violations.is_empty() && self.complaints.is_empty() {
            println!("  every promise held");
        }
    }

    pub fn in_full(&self) -> String {
        let faults = self.history.faults.iter().map(|fault| format!("{fault:?}\n"));
        let violations = self.verdict.violations.iter().map(|violation| format!("{violation:?}\n"));
        faults.chain(violations).chain(self.complaints.iter().map(|complaint| format!("{complaint}\n"))).collect()
    }

    fn print_features(&self) {
        let History { chains, contacts, items, rows, .. } = &self.history;
        let steps = rows.iter().filter(|row| row.parent.is_some()).count();
        let acks = chains.iter().filter(|chain| chain.ack.is_some()).count();
        let changes = contacts.iter().filter(|contact| contact.change.is_some()).count();
        let digests: HashSet<&str> = items.iter().map(|item| item.notification.as_str()).collect();
        println!("  {} chains, with {steps} later steps and {acks} acks", chains.len());
        println!("  {} contacts, of which {changes} changed", contacts.len());
        println!("  {} items in {} digests", items.len(), digests.len());
        let orders = self.history.asked.iter().filter(|asked| asked.is_armed_by_consumer).count();
        println!("  {orders} orders through the outbox");
    }

    /// Groups POSTs and sends by the faults that were under way while they waited.
    fn print_costs(&self, by_kind: bool) {
        let during = |wait: Span| {
            let is_met = |fault: &&Fault| Span { end: fault.span.end + AFTERMATH, ..fault.span }.touches(wait, 0);
            let met: Vec<&Fault> =
                self.history.faults.iter().filter(|fault| fault.harm != Harm::Stall).filter(is_met).collect();
            let is_broker_away = |fault: &&Fault| matches!(fault.harm, Harm::BrokerAway | Harm::BrokerSilent);
            match met.last() {
                None => "no fault",
                Some(last) if by_kind => last.name.as_str(),
                _ if met.iter().all(is_broker_away) => "broker away, alone",
                _ => "other faults",
            }
        };
        let mut costs: BTreeMap<&str, [Vec<Millis>; 2]> = BTreeMap::new();
        let (posts, sends) = (self.posts.iter().copied(), self.verdict.timed.iter().map(|send| send.waited));
        for (column, wait) in posts.map(|post| (0, post)).chain(sends.map(|send| (1, send))) {
            costs.entry(during(wait)).or_default()[column].push(wait.end - wait.start);
        }
        println!("  {:<20}{:>34}{:>34}", "ms", "POST p50 / p99 / worst (count)", "late p50 / p99 / worst (count)");
        for (name, [posts, lateness]) in costs {
            println!("  {name:<20}{:>34}{:>34}", spread(posts), spread(lateness));
        }
    }
}

/// Acks and mutes are counted apart.
fn is_cancelled(asked: &Asked) -> bool {
    !matches!(asked.cancel, None | Some(Cancel::Acked { .. } | Cancel::Possible))
}

fn spread(mut values: Vec<Millis>) -> String {
    values.sort_unstable();
    let at = |percent: usize| values.get(values.len().saturating_sub(1) * percent / 100).copied().unwrap_or_default();
    format!("{} / {} / {} ({})", at(50), at(99), at(100), values.len())
}
