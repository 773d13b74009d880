//! The bad neighbours. Each is an app of its own.

use anyhow::Result;
use clap::ValueEnum;

use super::clients;
use crate::{
    clock::{self, Millis},
    line::Line,
    load::{BATCHES, Load, POSTS, Plan, Way},
    receiver::Stream,
    rig::Rig,
};

/// Rows a second, on the safe side.
const SCHEDULING_RATE: f64 = 8000.0;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Neighbour {
    /// 300,000 rows, a path each, on a host that never answers
    HangingHost,
    /// 80 hosts that hang on 4,000 rows
    HangingHosts,
    /// Four paths of the reminders' own host that hang on 4,000 rows
    HangingPaths,
    /// 40 messages that get 503, and then 100 good ones, at 50 a second
    Choking,
    /// 1,000,000 overdue rows behind a rate, after a restart
    Overdue,
    /// 900 single notifications and a campaign on a channel of 30 a second
    Limited,
    /// The reminders' own URL, with a query that gets 429 for an hour
    Throttled,
    /// 50,000 paths on a host that is down
    HostDown,
    /// 50,000 paths on a healthy host
    ManyPaths,
    /// 40 uploads that pause at 30 MiB, 40 pages that are not read, and four imports that trickle
    SlowClients,
    /// Batches whose items all run a template out of fuel
    Templates,
    /// A shift of 300,000 rows
    Shift,
    /// An import of 900,000 rows
    Import,
    /// All of them at once
    All,
}

pub fn config(rig: &Rig<'_>) -> String {
    let [overdue, choking, hook] = ["/overdue", "/choking", "/hook"].map(|path| rig.receiver.url(path));
    let endless =
        "{% for a in data.list %}{% for b in data.list %}{% for c in data.list %}{% endfor %}{% endfor %}{% endfor %}";
    format!(
        "destinations.'{overdue}'.rate = '1/s'
         destinations.'{choking}'.rate = '50/s'
         channels.limited = {{ kind = 'webhook', rate = '30/s' }}
         channels.looping = {{ kind = 'http', url = '{hook}', text = '{endless}' }}"
    )
}

impl Neighbour {
    pub fn each(self) -> Vec<Self> {
        let all = Self::value_variants().iter().copied();
        all.filter(|it| *it != Self::All && (self == Self::All || *it == self)).collect()
    }

    /// Stores what must be there before the process under test starts.
    pub async fn prepare(self, rig: &Rig<'_>, load: Load) -> Result<()> {
        match self {
            Self::Overdue => {
                let stream = rig.receiver.webhooks("/overdue");
                load.as_app("overdue").due_now(&stream, BATCHES, rig.count(1_000_000)).await.map(drop)
            }
            Self::SlowClients => clients::store_large_rows(load.as_app("slow")).await,
            Self::Shift => clients::store_group(load.as_app("shift"), rig.count(300_000)).await,
            _ => Ok(()),
        }
    }

    pub fn time_to_schedule(self, rig: &Rig<'_>) -> Millis {
        let rows = match self {
            Self::HangingHost => 300_000,
            Self::HostDown | Self::ManyPaths => 50_000,
            _ => 5000,
        };
        (rig.count(rows) as f64 * 1000.0 / SCHEDULING_RATE * rig.options.slack / 2.0) as Millis
    }

    /// Makes its trouble from `begin` to `end` at least, and says what became of it.
    pub async fn make_trouble(self, rig: &Rig<'_>, load: Load, begin: Millis, end: Millis) -> Result<Line> {
        let receiver = &rig.receiver;
        let schedule = async |app: &'static str, stream: Stream, way: Way, count: usize| {
            load.as_app(app).ahead(&stream, way, Plan::together(rig.count(count), begin)).await.map(|_| stream)
        };
        let path_each = |start: &str| anyhow::Ok(receiver.stream("webhook", &receiver.url_on_new_host(start)?, ""));
        let with_query = |path: &str| receiver.stream("webhook", &receiver.url(path), "");
        let (name, streams) = match self {
            Self::HangingHost => {
                ("hung_on_host", vec![schedule("host", path_each("/hang-")?, BATCHES, 300_000).await?])
            }
            Self::HangingHosts => {
                let mut streams = Vec::new();
                for _ in 0..80 {
                    streams.push(schedule("hosts", path_each("/hang?n=")?, BATCHES, 50).await?);
                }
                ("hung_on_hosts", streams)
            }
            Self::HangingPaths => {
                let mut streams = Vec::new();
                for path in 0..4 {
                    streams.push(schedule("paths", receiver.webhooks(&format!("/hang-{path}")), POSTS, 1000).await?);
                }
                ("hung_on_paths", streams)
            }
            Self::Choking => {
                schedule("choking", with_query("/choking?down="), BATCHES, 40).await?;
                let good = schedule("choking", receiver.webhooks("/choking"), BATCHES, 100).await?;
                clock::sleep_until(end).await;
                return Ok(Line::default().measured("first_good_ms", good.lateness(..).percentile_ms(0)));
            }
            Self::Limited => {
                let stream = || receiver.stream("limited", &receiver.url("/hook?n="), "");
                (
                    "sent_under_limit",
                    vec![
                        schedule("limited", stream(), POSTS, 900).await?,
                        schedule("limited", stream(), BATCHES, 1000).await?,
                    ],
                )
            }
            Self::Throttled => {
                ("throttled", vec![schedule("throttled", with_query("/reminder?throttled="), POSTS, 1000).await?])
            }
            Self::HostDown => {
                ("tried_while_down", vec![schedule("down", path_each("/down-")?, BATCHES, 50_000).await?])
            }
            Self::ManyPaths => ("sent_to_paths", vec![schedule("many", path_each("/users/")?, BATCHES, 50_000).await?]),
            Self::SlowClients => return clients::be_slow(load.as_app("slow"), begin, end).await,
            Self::Templates => return clients::exhaust_templates(load.as_app("templates"), begin, end).await,
            Self::Shift => return clients::shift(load.as_app("shift"), begin).await,
            Self::Import => return clients::import(load.as_app("import"), rig.count(900_000), begin).await,
            Self::Overdue | Self::All => return Ok(Line::default()),
        };
        clock::sleep_until(end).await;
        Ok(Line::new(name, streams.iter().map(Stream::arrived).sum::<usize>()))
    }
}
