//! Why a notification whose time has come is still waiting.

use serde::Serialize;
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum WaitingFor {
    /// Its window is closed.
    Window,
    /// An attempt has failed, and the next one has its delay.
    Retry,
    /// Its group is paused.
    Paused,
    /// Its group or its destination has a `rate`, or that has a `concurrency`, and others are ahead of it.
    Rate,
    /// Its destination has asked for a pause.
    Throttled,
    /// Its destination or host is down.
    Outage,
    /// Its receiver has answered 202 and is still to report, or an earlier firing of its schedule has not ended.
    Completion,
}
