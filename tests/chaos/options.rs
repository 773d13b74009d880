//! The command line, which is also what `cargo test` passes to every test target.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Parser;
use testbed::Timer;
use testbed::promises::Millis;

use crate::plan::Kind;

/// Injects faults into a running system, and checks punctual's promises. The defaults are the short run.
#[derive(Parser)]
#[command(bin_name = "cargo xtask chaos")]
pub struct Options {
    /// Decides the faults and the load. Timing still differs from run to run
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// table, ttl, plugin or rocketmq. Several run side by side on their own servers, and share the faults and notifications
    #[arg(long, default_value = "ttl", value_delimiter = ',', value_parser = timer)]
    pub timer: Vec<Timer>,
    /// How many faults [default: each kind once on each timer]
    #[arg(long)]
    pub faults: Option<usize>,
    /// At least this many notifications
    #[arg(long, default_value_t = 1000)]
    pub notifications: usize,
    /// Only these kinds of fault
    #[arg(long, value_delimiter = ',')]
    pub only: Vec<Kind>,
    /// The mean time from one fault to the next on each timer, in milliseconds
    #[arg(long, default_value_t = 1500, value_parser = 1..)]
    pub pace: Millis,
    /// How many faults make a storm
    #[arg(long, default_value = "50", requires = "calm")]
    pub storm: NonZeroUsize,
    /// The time without faults that follows each storm, in milliseconds. Sends must be on time again in it
    #[arg(long, default_value_t = 0, value_parser = 0.., conflicts_with = "apart")]
    pub calm: Millis,
    /// One fault at a time, with `--pace` of calm after each, and a table of what each kind cost
    #[arg(long)]
    pub apart: bool,
    /// The consumers' lease, in seconds
    #[arg(long, default_value_t = 4, value_parser = 1..)]
    pub lease: i64,
    /// The time between the reconciler's passes, in seconds
    #[arg(long, default_value_t = 2, value_parser = 1..)]
    pub reconcile_every: i64,
    /// What a busy machine may add to each bound on lateness, in milliseconds [default: 500 with --faults, else 30000]
    #[arg(long, value_parser = 0..)]
    slack: Option<Millis>,
    /// The punctual to test
    #[arg(long, default_value = env!("CARGO_BIN_EXE_punctual"), hide_default_value = true)]
    pub binary: PathBuf,
}

/// The test harness's options that take a value, and those that do not.
const HARNESS_VALUES: [&str; 5] = ["--test-threads", "--skip", "--color", "--format", "--logfile"];
const HARNESS_FLAGS: [&str; 7] =
    ["--include-ignored", "--exact", "--nocapture", "--no-capture", "--show-output", "--quiet", "-q"];

/// Under `cargo xtask test --all` this follows the short run. It has the faults in which the broker's kind matters.
const ON_ROCKETMQ: [&str; 4] = [
    "chaos",
    "--timer=rocketmq",
    "--notifications=150",
    "--only=broker-killed,broker-frozen,broker-wiped,broker-silent,consumer-killed,consumer-stopped,clock-off",
];

impl Options {
    /// The runs to make, one after the other. There are none if `cargo test` is listing tests, or has asked for others.
    pub fn read() -> Vec<Self> {
        let mut arguments = std::env::args();
        let (mut own, mut filters): (Vec<String>, Vec<String>) = (arguments.next().into_iter().collect(), Vec::new());
        while let Some(argument) = arguments.next() {
            let (name, attached) = argument.split_once('=').map_or((argument.as_str(), None), |(a, b)| (a, Some(b)));
            let mut value = || attached.map(String::from).or_else(|| arguments.next());
            match name {
                "--list" | "--ignored" => return Vec::new(),
                _ if HARNESS_FLAGS.contains(&name) => {}
                _ if HARNESS_VALUES.contains(&name) => {
                    if value().is_some_and(|value| name == "--skip" && "chaos".contains(&value)) {
                        return Vec::new();
                    }
                }
                "--apart" | "--help" | "-h" => own.push(argument),
                _ if name.starts_with('-') => own.extend([name.to_owned()].into_iter().chain(value())),
                _ => filters.push(argument),
            }
        }
        if !filters.is_empty() && !filters.iter().any(|filter| "chaos".contains(filter)) {
            return Vec::new();
        }
        let on_rocketmq = (cfg!(feature = "all-tests") && own.len() == 1).then(|| Self::parse_from(ON_ROCKETMQ));
        [Self::parse_from(own)].into_iter().chain(on_rocketmq).collect()
    }

    pub fn lease_millis(&self) -> Millis {
        self.lease * 1000
    }

    /// Shorter than the longest delays, so that some rows are armed by the reconciler.
    pub fn horizon_millis(&self) -> Millis {
        self.reconcile_every * 4000
    }

    /// The short run is among the tests, which must pass on a machine that has other work.
    pub fn slack(&self) -> Millis {
        self.slack.unwrap_or(if self.faults.is_some() { 500 } else { 30_000 })
    }
}

fn timer(name: &str) -> Result<Timer, &'static str> {
    let all = [Timer::Table, Timer::Ttl, Timer::Plugin, Timer::RocketMq];
    all.into_iter().find(|timer| timer.name() == name).ok_or("the timers are table, ttl, plugin and rocketmq")
}
