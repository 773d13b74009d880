//! The benchmark: `cargo xtask bench --help`.
//!
//! Each case runs the built binary on new private servers, with default settings, durable commits and signed
//! webhooks, and prints lines of `name=value`. The receiver and the load share the machine with what they measure, so
//! both speak HTTP on bare sockets. Memory and CPU are read from `/proc`, which needs Linux.

mod cases;
mod clock;
mod line;
mod load;
mod receiver;
mod rig;
mod rows;
mod usage;
mod wire;

use std::{path::PathBuf, process::ExitCode};

use clap::{Parser, ValueEnum};

use crate::{
    cases::Case,
    rig::{Rig, StackKind},
};

/// Measure punctual. Fails if a notification is missing, doubled or early; a slow figure is only printed.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Options {
    /// Default: all of them
    cases: Vec<Case>,
    /// Default: all but rocketmq; plugin only if RABBITMQ_DELAYED_PLUGIN_DIR names the plugin's folder
    #[arg(long = "stack", value_name = "STACK", num_args = 1.., value_delimiter = ',')]
    stacks: Vec<StackKind>,
    /// Multiplies every count and every length of time
    #[arg(long, default_value = "1", value_parser = positive)]
    scale: f64,
    /// The punctual to measure, in place of this checkout's
    #[arg(long, value_name = "PATH", default_value = env!("CARGO_BIN_EXE_punctual"), hide_default_value = true)]
    binary: PathBuf,
    /// A setting other than the default, such as concurrency=256
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = setting)]
    settings: Vec<(String, String)>,
    /// The time allowed for scheduling, as a multiple of what a short trial predicts
    #[arg(long, default_value = "2", value_parser = positive)]
    slack: f64,
    /// With isolation: only beside these neighbours, each by itself, or beside `all` at once
    #[arg(long, value_name = "NEIGHBOUR", value_delimiter = ',')]
    beside: Vec<cases::Neighbour>,
    /// With lists: print each of PostgreSQL's plans in full
    #[arg(long)]
    plans: bool,
    /// Given by `cargo bench`, and not by `cargo test --all-targets`, which must not start an hour's work.
    #[arg(long, hide = true)]
    bench: bool,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0).ok_or("must be a number above 0")
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("must be NAME=VALUE")
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let options = Options::parse();
    rlimit::increase_nofile_limit(65_536).expect("the limit on open files can be raised");
    let cases = if options.cases.is_empty() && options.bench { Case::value_variants() } else { &options.cases };
    let stacks = if options.stacks.is_empty() { StackKind::available() } else { options.stacks.clone() };

    let mut outcome = ExitCode::SUCCESS;
    for &case in cases {
        for &stack in &stacks {
            let label = format!("{:<10} {:<8}", name(&case), name(&stack));
            let run = async {
                let rig = Rig::start(&options, stack, &label).await?;
                case.run(&rig).await?;
                rig.verdict()
            };
            if let Err(error) = run.await {
                eprintln!("{label} FAILED: {error:#}");
                outcome = ExitCode::FAILURE;
            }
        }
    }
    outcome
}

fn name(choice: &impl ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}
