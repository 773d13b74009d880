//! `cargo xtask test`: `cargo test --workspace`, with the servers that the tests need.

use std::env;
use std::process::ExitCode;
use std::thread;

use anyhow::{Result, ensure};
use testbed::shared::{self, AMQP_URL, DATABASE_URL, MYSQL_URL, RABBITMQ_UI_URL};
use testbed::{MySql, Postgres, Rabbit, RocketMq, programs};

use crate::cargo;
use crate::child::Child;
use crate::interrupt::until_interrupted;

const THREADS: &str = "RUST_TEST_THREADS";

#[derive(clap::Args)]
pub struct Test {
    /// Also run the suites that need more servers, such as MySQL and RocketMQ, or Java
    #[arg(long)]
    all: bool,
    /// Passed on to `cargo test --workspace`, such as `--test it delivery -- --nocapture`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

impl Test {
    pub async fn run(mut self) -> Result<ExitCode> {
        ensure!(is_set(AMQP_URL) == is_set(RABBITMQ_UI_URL), "set both {AMQP_URL} and {RABBITMQ_UI_URL}, or neither");
        // clap takes a leading `--` for itself, but it is meant for Cargo.
        if env::args_os().skip(2).find(|argument| argument != "--all").is_some_and(|first| first == "--") {
            self.arguments.insert(0, "--".into());
        }
        install_programs();
        if self.all && !is_set(MYSQL_URL) {
            programs::MYSQL.find()?;
        }
        if self.all {
            warn_if_missing(programs::POSTFIX.find());
            warn_if_missing(RocketMq::install());
        }
        until_interrupted(self.run_on_servers()).await
    }

    async fn run_on_servers(self) -> Result<ExitCode> {
        let mysql = async { if self.all { unless_given(MYSQL_URL, MySql::start()).await } else { Ok(None) } };
        let (postgres, rabbit, mysql) = tokio::try_join!(
            unless_given(DATABASE_URL, Postgres::start()),
            unless_given(AMQP_URL, Rabbit::start()),
            mysql
        )?;
        let mut tests = cargo::command();
        if let Some(postgres) = &postgres {
            tests.env(DATABASE_URL, postgres.url());
        }
        if let Some(rabbit) = &rabbit {
            tests.env(AMQP_URL, rabbit.url()).env(RABBITMQ_UI_URL, rabbit.ui_url());
        }
        if let Some(mysql) = &mysql {
            tests.env(MYSQL_URL, mysql.url());
        }
        if !is_set(THREADS) {
            // At any moment some test only waits for a notification's time.
            tests.env(THREADS, (thread::available_parallelism()?.get() + 1).to_string());
        }
        tests.args(["test", "--workspace"]).args(self.all.then_some("--features=punctual/all-tests"));
        match shared::delayed_plugin_dir() {
            Some(folder) => {
                // Tests run in their crates' folders, where a relative path would mean something else.
                tests.env(shared::DELAYED_PLUGIN_DIR, std::path::absolute(folder)?);
                tests.args(including_ignored(self.arguments))
            }
            None => tests.args(self.arguments),
        };
        let status = Child::spawn(tests)?.wait().await?;
        Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Installs before any test's clock runs. What cannot be had fails the tests that need it, and no others.
fn install_programs() {
    for program in [
        programs::POSTGRES,
        programs::RABBITMQ,
        programs::MAILPIT,
        programs::CHROMEDRIVER,
        programs::FAKETIME,
        programs::PGBOUNCER,
        programs::TINYPROXY,
    ] {
        warn_if_missing(program.find());
    }
}

fn warn_if_missing<T>(found: Result<T>) {
    if let Err(error) = found {
        eprintln!("warning: some tests will fail, because {error:#}");
    }
}

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty())
}

async fn unless_given<Server>(variable: &str, start: impl Future<Output = Result<Server>>) -> Result<Option<Server>> {
    if is_set(variable) { Ok(None) } else { start.await.map(Some) }
}

/// Adds the flag that runs the plugin's tests, unless the caller has chosen.
fn including_ignored(mut arguments: Vec<String>) -> Vec<String> {
    if !arguments.iter().any(|argument| argument == "--") {
        arguments.push("--".into());
    }
    if !arguments.iter().any(|argument| argument == "--ignored" || argument == "--include-ignored") {
        arguments.push("--include-ignored".into());
    }
    arguments
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_flag_for_ignored_tests_goes_to_the_test_harness_once() {
        for (given, passed_on) in [
            ("", "-- --include-ignored"),
            ("--test it", "--test it -- --include-ignored"),
            ("api -- --nocapture", "api -- --nocapture --include-ignored"),
            ("-- --ignored", "-- --ignored"),
            ("-- --include-ignored", "-- --include-ignored"),
        ] {
            let arguments = given.split_whitespace().map(String::from).collect();
            assert_eq!(super::including_ignored(arguments).join(" "), passed_on);
        }
    }
}
