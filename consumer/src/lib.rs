//! The consumer of punctual: `dispatch` chooses what to claim, `pipeline` sends and records it, `reconciler` repairs what
//! was lost, and `jobs` does the regular work beside that. In a sandbox, `sandbox` runs those two as it moves the clock.

mod app_cache;
mod background;
mod consumer;
mod dispatch;
mod jobs;
mod pipeline;
mod reconciler;
mod run;
mod sandbox;
mod settings;

pub use consumer::Consumer;
pub use jobs::heartbeat::{host_name, process_name};
pub use settings::{Alerts, Settings, Source};
