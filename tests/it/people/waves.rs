//! Runs the rounds of a race in waves, and aims each round's request at the moment when its notification is due.
//!
//! Where the two sides meet depends on the machine and its load, so each wave corrects its aim by the one before it.

use std::time::Duration;

use futures_util::future::join_all;
use jiff::Timestamp;
use rand::{RngExt, SeedableRng, rngs::StdRng};

const ROUNDS: usize = 1000;
const ROUNDS_PER_WAVE: usize = 50;
/// The milliseconds from one round's due time to that of the next.
const GAP: i64 = 8;
/// How many milliseconds a request may start before or after the moment that its wave aims at.
const JITTER: i64 = 25;
/// The most milliseconds from the start of a wave to its first due time.
const MAX_LEAD: i64 = 2000;
const SEED: u64 = 1;

#[derive(Clone, Copy, Debug)]
pub struct Round {
    pub number: usize,
    /// When its notification is to be due, in milliseconds since 1970.
    pub due: i64,
    aim: i64,
}

impl Round {
    /// Every round at once, for a race that is among consumers alone and so has no request to aim.
    pub fn all_due_at(due: i64) -> Vec<Self> {
        (0..ROUNDS).map(|number| Self { number, due, aim: due }).collect()
    }

    /// Everything of this round's person has the word `annika` in it, which is what a search for traces looks for.
    pub fn contact(self) -> String {
        format!("annika-{}", self.number)
    }

    pub fn contact_path(self) -> String {
        format!("/api/contacts/{}", self.contact())
    }
}

/// What came of one round's request.
pub struct Raced<T> {
    /// Whether it came before the consumer's side of the race. This only steers the aim of later waves.
    pub was_first: bool,
    pub result: T,
}

/// Calls `prepare` with each wave, and then `race` with each of its rounds and what was prepared for that round.
/// It returns the results in the order of the rounds.
pub async fn in_waves<Prepared, T>(
    prepare: impl AsyncFn(&[Round]) -> Vec<Prepared>,
    race: impl AsyncFn(Round, Prepared) -> Raced<T>,
) -> Vec<T> {
    let (mut chance, mut results) = (StdRng::seed_from_u64(SEED), Vec::new());
    let (mut preparing, mut shift) = (0, 0);
    for first in (0..ROUNDS).step_by(ROUNDS_PER_WAVE) {
        let begun = now();
        let start = begun + (preparing + JITTER - shift).clamp(JITTER, MAX_LEAD);
        let round = |place: usize| {
            let due = start + place as i64 * GAP;
            Round { number: first + place, due, aim: due + shift + chance.random_range(-JITTER..=JITTER) }
        };
        let wave: Vec<Round> = (0..ROUNDS_PER_WAVE).map(round).collect();
        let prepared = prepare(&wave).await;
        preparing = now() - begun;

        let aimed = async |(&round, prepared): (&Round, Prepared)| {
            tokio::time::sleep(Duration::from_millis((round.aim - now()).try_into().unwrap_or(0))).await;
            (race(round, prepared).await, now() - round.aim)
        };
        let (raced, took): (Vec<_>, Vec<i64>) =
            join_all(wave.iter().zip(prepared).map(aimed)).await.into_iter().unzip();
        shift = (shift + correction(&raced, &took)).clamp(-MAX_LEAD, MAX_LEAD);
        results.extend(raced.into_iter().map(|raced| raced.result));
    }
    assert_eq!(results.len(), ROUNDS);
    results
}

/// How much later to aim, so that each side wins half of the rounds. The slower requests are, the larger is the step.
fn correction<T>(raced: &[Raced<T>], took: &[i64]) -> i64 {
    let surplus: i64 = raced.iter().map(|raced| if raced.was_first { 1 } else { -1 }).sum();
    let rounds = ROUNDS_PER_WAVE as i64;
    let step = JITTER + took.iter().sum::<i64>() / rounds / 2;
    step * surplus / rounds
}

/// The time in milliseconds since 1970.
pub fn now() -> i64 {
    Timestamp::now().as_millisecond()
}
