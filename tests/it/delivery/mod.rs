//! From the timer to the recorded result.

mod alerts;
mod attempt_rules;
mod callbacks;
mod campaigns;
mod dead_letters;
mod fairness;
mod limits;
mod locks;
mod messages;
mod outages;
mod pool;
mod probes;
mod processes;
mod rabbitmq_ui;
mod reconciler;
mod replays;
mod retries;
pub mod steps;
mod sweeps;
mod unreadable;
