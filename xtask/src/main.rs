//! The project's development commands: `cargo xtask --help`.

mod cargo;
mod child;
mod dev;
mod dist;
mod drivers;
mod interrupt;
mod rocketmq;
mod test;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// The project's development commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the tests on private PostgreSQL and RabbitMQ servers; --all adds those that need more
    Test(test::Test),
    /// Run PostgreSQL, RabbitMQ, a producer and two consumers until Ctrl-C
    Dev(dev::Dev),
    /// Run a RocketMQ with punctual's topics until Ctrl-C; it needs JDK 17 and Maven
    Rocketmq,
    /// Measure the release binary on private servers
    Bench(drivers::Driver),
    /// Inject faults under load, and check the promises; --release uses the release binary
    Chaos(drivers::Driver),
    /// Build a release archive in target/dist
    Dist,
}

#[tokio::main]
async fn main() -> Result<ExitCode> {
    match Task::parse() {
        Task::Test(test) => test.run().await,
        Task::Dev(dev) => dev.run().await,
        Task::Rocketmq => rocketmq::run().await,
        Task::Bench(driver) => driver.bench().await,
        Task::Chaos(driver) => driver.chaos().await,
        Task::Dist => dist::run(),
    }
}
