//! Running one test body on several stacks.
//!
//! Each macro takes the names of functions of the form `async fn name(stack: Stack)`, and makes a module of tests
//! for each. The bodies stay outside the macro, where rustfmt reaches them.

/// Makes `name::sqlite` and `name::postgres`, both on the table timer.
#[macro_export]
macro_rules! on_both_databases {
    ($($body:ident),+ $(,)?) => {$(
        mod $body {
            $crate::on_stack!($body, sqlite, sqlite);
            $crate::on_stack!($body, postgres, table);
        }
    )+};
}

/// Makes `name::sqlite`, and `name::table`, `name::ttl`, `name::plugin` and `name::rocketmq` on PostgreSQL.
#[macro_export]
macro_rules! on_every_timer {
    ($($body:ident),+ $(,)?) => {$(
        mod $body {
            $crate::on_stack!($body, sqlite, sqlite);
            $crate::on_stack!($body, table, table);
            $crate::on_stack!($body, ttl, ttl);
            $crate::on_stack!($body, plugin);
            $crate::on_stack!($body, rocketmq);
        }
    )+};
}

/// Makes `name::ttl`, `name::plugin` and `name::rocketmq`.
#[macro_export]
macro_rules! on_every_broker {
    ($($body:ident),+ $(,)?) => {$(
        mod $body {
            $crate::on_stack!($body, ttl, ttl);
            $crate::on_stack!($body, plugin);
            $crate::on_stack!($body, rocketmq);
        }
    )+};
}

/// Makes `name::ttl` and `name::plugin`, for a test that works with RabbitMQ's queues.
#[macro_export]
macro_rules! on_broker_timers {
    ($($body:ident),+ $(,)?) => {$(
        mod $body {
            $crate::on_stack!($body, ttl, ttl);
            $crate::on_stack!($body, plugin);
        }
    )+};
}

#[doc(hidden)]
#[macro_export]
macro_rules! on_stack {
    ($body:ident, rocketmq) => {
        $crate::on_stack!(#[cfg(feature = "all-tests")] $body, rocketmq, rocketmq);
    };
    ($body:ident, plugin) => {
        $crate::on_stack!(
            #[ignore = "needs the delayed-message plugin: set RABBITMQ_DELAYED_PLUGIN_DIR for cargo xtask test"]
            $body, plugin, plugin
        );
    };
    ($(#[$attribute:meta])* $body:ident, $test:ident, $stack:ident) => {
        #[::tokio::test(flavor = "multi_thread", worker_threads = 2)]
        $(#[$attribute])*
        async fn $test() {
            super::$body($crate::Stack::$stack().await).await;
        }
    };
}
