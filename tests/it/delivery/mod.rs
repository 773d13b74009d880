//! From the timer to the recorded result.

mod alerts;
mod callbacks;
mod campaigns;
mod dead_letters;
mod limits;
mod locks;
mod messages;
mod outages;
mod pool;
mod processes;
mod rabbitmq_ui;
mod reconciler;
mod replays;
mod retries;
mod steps;
mod unreadable;
mod upgrades;
