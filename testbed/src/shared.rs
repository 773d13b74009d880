//! The variables that point tests at the servers which they share.
//!
//! None starts with `PUNCTUAL_`, because punctual refuses to start beside such a variable that it does not know.

use std::env;
use std::path::PathBuf;

/// A PostgreSQL URL whose user may create databases.
pub const DATABASE_URL: &str = "TEST_DATABASE_URL";
/// A MySQL URL whose user may create databases and users.
pub const MYSQL_URL: &str = "TEST_MYSQL_URL";
/// An AMQP URL whose user is an administrator.
pub const AMQP_URL: &str = "TEST_AMQP_URL";
/// The address of the same broker's management UI.
pub const RABBITMQ_UI_URL: &str = "TEST_RABBITMQ_UI_URL";
/// The folder that holds the delayed-message plugin.
pub const DELAYED_PLUGIN_DIR: &str = "RABBITMQ_DELAYED_PLUGIN_DIR";

pub fn delayed_plugin_dir() -> Option<PathBuf> {
    env::var_os(DELAYED_PLUGIN_DIR).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// The value of one of the variables above. A missing server fails the test; it never skips it.
pub fn required(variable: &str) -> String {
    env::var(variable)
        .unwrap_or_else(|_| panic!("{variable} is not set: run cargo xtask test, which starts the servers"))
}
