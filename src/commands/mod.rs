//! The command line. The service's roles take every setting as a flag; each other command takes the few it uses.

mod channels;
mod client;
mod contacts;
mod dead;
mod doctor;
mod files;
mod groups;
mod keys;
mod notifications;
mod options;
mod outbox;
mod output;
mod status;
mod upkeep;
mod waiting;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;

use self::output::Output;
use crate::{role::Role, sandbox::SandboxFlags, settings::Settings, wiring};

#[derive(Parser)]
#[command(version, about, after_help = "With no command it serves. `punctual serve --help` lists the settings.")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Run the API and a consumer in one process (the default)
    Serve(SandboxFlags),
    /// Run the API alone
    Producer,
    /// Run one consumer of the pool
    Consumer,
    #[command(flatten)]
    Tool(Box<Tool>),
}

#[derive(Subcommand)]
enum Tool {
    /// Schedule a notification
    Send(notifications::Send),
    /// List notifications
    List(notifications::List),
    /// Show a notification, and its failed attempts
    Show(notifications::Show),
    /// Cancel a notification or a group
    Cancel(notifications::Change),
    /// Try a FAILED notification, or those of a group, again
    Retry(notifications::Change),
    /// Schedule each row of a CSV file, all or none
    Import(files::Import),
    /// Write notifications to standard output as CSV
    Export(files::Export),
    /// Watch, pause, resume and pace a campaign
    #[command(subcommand)]
    Groups(groups::Command),
    /// Show and erase contacts
    #[command(subcommand)]
    Contacts(contacts::Command),
    /// See and replay what has failed
    #[command(subcommand)]
    Dead(dead::Command),
    /// Make, list and revoke the keys of apps
    #[command(subcommand)]
    Keys(keys::Command),
    /// List and try the channels that are configured here
    #[command(subcommand)]
    Channels(channels::Command),
    /// Set up the outbox in an application's own database
    #[command(subcommand)]
    Outbox(outbox::Command),
    /// Say whether the service is on time
    Status(Output),
    /// Check the settings, database, clock, broker, channels and sources, and say what to fix
    Doctor(Output),
    /// Bring the database's schema up to date, which every start also does
    Migrate,
    /// Exit with 0 if the process at --listen is ready, as a container's health check
    Ready,
    /// Print a script that completes commands in a shell
    Completions { shell: Shell },
}

pub fn run() -> anyhow::Result<()> {
    let matches = command_line().get_matches();
    let command = Cli::from_arg_matches(&matches)?.command.unwrap_or(Command::Serve(SandboxFlags::default()));
    let runtime = wiring::lasting(&mut tokio::runtime::Builder::new_current_thread())?;
    runtime.block_on(async {
        let (role, sandbox) = match command {
            Command::Serve(flags) => (Role::Serve, flags.open()?),
            Command::Producer => (Role::Producer, None),
            Command::Consumer => (Role::Consumer, None),
            Command::Tool(tool) => return use_tool(*tool, &matches).await.or_else(output::exit_with),
        };
        wiring::run(role, Settings::read(&matches)?, sandbox.as_ref()).await
    })
}

async fn use_tool(tool: Tool, matches: &ArgMatches) -> anyhow::Result<()> {
    let settings = Settings::read(matches);
    match tool {
        Tool::Send(send) => send.run(&settings?).await,
        Tool::List(list) => list.run(&settings?).await,
        Tool::Show(show) => show.run(&settings?).await,
        Tool::Cancel(change) => change.cancel(&settings?).await,
        Tool::Retry(change) => change.retry(&settings?).await,
        Tool::Import(import) => import.run(&settings?).await,
        Tool::Export(export) => export.run(&settings?).await,
        Tool::Groups(command) => command.run(&settings?).await,
        Tool::Contacts(command) => command.run(&settings?).await,
        Tool::Dead(command) => command.run(&settings?).await,
        Tool::Keys(command) => command.run(&settings?).await,
        Tool::Channels(command) => command.run(settings).await,
        Tool::Outbox(command) => command.run(),
        Tool::Status(output) => status::run(&settings?, output).await,
        Tool::Doctor(output) => doctor::run(settings, output).await,
        Tool::Migrate => upkeep::migrate(settings?).await,
        Tool::Ready => upkeep::ready(&settings?).await,
        Tool::Completions { shell } => {
            // It panics if it cannot write, so it gets a buffer.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command_line(), "punctual", &mut script);
            output::bytes(&script)
        }
    }
}

fn command_line() -> clap::Command {
    let before_any_command = Settings::flags().map(|flag| flag.hide(true));
    Cli::command().args(before_any_command).mut_subcommands(|command| with_settings(command, ""))
}

fn with_settings(command: clap::Command, parent: &str) -> clap::Command {
    let name = command.get_name().to_owned();
    if command.has_subcommands() {
        return command.mut_subcommands(|command| with_settings(command, &name));
    }
    let used: &[&str] = match (parent, name.as_str()) {
        ("", "serve" | "producer" | "consumer" | "doctor") => return command.args(Settings::flags()),
        ("", "completions") | ("channels", "vapid") | ("outbox", _) => &[],
        ("", "migrate") => &["config", "database_url"],
        ("", "ready") => &["config", "listen"],
        ("channels", "test") => &["config", "webhook_allow", "proxy", "webhook_secret", "send_timeout"],
        ("channels", _) => &["config"],
        ("dead", "purge") => &["config", "amqp_url"],
        _ => &["config", "url", "api_key"],
    };
    command.args(Settings::flags_of(used))
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_flags_of_a_command_clash() {
        super::command_line().debug_assert();
    }
}
