//! The chaos run: a producer and three consumers under load, while seeded faults strike them and their servers.
//!
//! `cargo xtask chaos --help` lists the options, and docs/guarantees.md says what is checked.

mod broker;
mod calendars;
mod chains;
mod client;
mod contacts;
mod dice;
mod digests;
mod faults;
mod letters;
mod load;
mod noise;
mod options;
mod outbox;
mod plan;
mod receiver;
mod report;
mod rows;
mod run;
mod stalls;
mod system;

use std::process::ExitCode;
use std::thread;

use options::Options;
use punctual_shared::domain::Moment;
use testbed::Timer;
use testbed::promises::Millis;
use tokio::runtime::Runtime;
use tokio::task::LocalSet;

fn main() -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let outcomes: Vec<bool> = Options::read().iter().flat_map(|options| run_on_each_timer(options, &runtime)).collect();
    Ok(if outcomes.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Says for each timer whether every promise held.
fn run_on_each_timer(options: &Options, runtime: &Runtime) -> Vec<bool> {
    let run_on = |timer: Timer, seed: u64| {
        let outcome = LocalSet::new().block_on(runtime, run::run(options, timer, seed));
        outcome.inspect_err(|error| eprintln!("the run on {} broke off: {error:#}", timer.name())).unwrap_or(false)
    };
    // Each timer's faults are injected from a thread of its own, so waiting for a killed server holds up nothing else.
    thread::scope(|scope| {
        let start = |(&timer, seed)| scope.spawn(move || run_on(timer, seed));
        let runs: Vec<_> = options.timer.iter().zip(options.seed..).map(start).collect();
        runs.into_iter().map(|run| run.join().unwrap_or(false)).collect()
    })
}

fn now() -> Millis {
    Moment::system_now().0
}

/// Reads a time as the API writes it.
fn instant(value: &serde_json::Value) -> Option<Millis> {
    serde_json::from_value::<Moment>(value.clone()).ok().map(|moment| moment.0)
}

fn text(value: &serde_json::Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

async fn pause(millis: Millis) {
    tokio::time::sleep(std::time::Duration::from_millis(millis.max(0).unsigned_abs())).await;
}
