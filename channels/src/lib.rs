//! The ways in which punctual sends a notification.
//!
//! [`Channels`] is the entry: the producer asks it to route a message, and the consumer to send one.
//! Each way to send is one file in `kinds/`.

mod amqp;
mod basic_auth;
mod channel;
mod chat;
mod check;
mod config;
mod credential;
mod entry;
mod error;
mod kinds;
mod mail;
mod message_template;
mod net;
mod numbers;
mod own;
mod phone;
mod plain_template;
mod push;
mod redact;
mod registry;
mod render_budget;
mod sandbox;
mod signed_request;
mod sms;
mod smtp;
mod suggest;
mod template;
mod tls;

pub use channel::{Message, Outgoing, Receipt};
pub use check::CheckReply;
pub use config::resolve_setting;
pub use error::{Advice, SendError};
pub use kinds::{VapidKeys, generate_vapid_keys};
pub use message_template::{
    ContactValues, Effort, MessageTemplate, RenderError, Rendered, TemplateSource, TemplateText, TemplateValues,
};
pub use own::split_secrets;
pub use redact::{public_recipient, recipient_host};
pub use registry::{ChannelInfo, Channels, LOG, Route, Settings, VisibleChannels};
pub use render_budget::RenderBudget;
pub use sandbox::{CapturedSend, Sandbox};
