//! Books and cancels events. The event's row lock puts concurrent writes in a line, and its version sorts them.

use sea_orm::{ConnectionTrait, DatabaseTransaction, DbErr};
use uuid::Uuid;

use crate::{
    calendar::{Booking, Event, VersionConflict},
    notification::{Alarm, Entry, Stored},
    store::{QUICK, SLOW, Store, StoreError, manage::Scoped, sql::json},
};

/// An event as a write left it.
#[derive(Debug)]
pub struct EventWritten {
    pub event: Event,
    pub reminders: Vec<Stored>,
    /// Whether this is its first booking.
    pub is_new: bool,
    /// How many notifications were made.
    pub created: usize,
    /// The caller arms them.
    pub alarms: Vec<Alarm>,
}

impl Store {
    /// An event and its reminders, in the order of their times.
    pub async fn find_event(&self, key: Scoped<'_>) -> Result<Option<(Event, Vec<Stored>)>, StoreError> {
        self.within(QUICK, async {
            let db = self.reader();
            let Some(event) = self.event_in(&db, key, "").await? else { return Ok(None) };
            let reminders = self.reminders_in(&db, &event).await?;
            Ok(Some((event, reminders)))
        })
        .await
    }

    /// The app and owner of each event that has `key` and is not cancelled, in `app` or in any, up to `count`.
    pub async fn event_holders(
        &self,
        key: &str,
        app: Option<&str>,
        count: usize,
    ) -> Result<Vec<(String, String)>, StoreError> {
        let mut sql = self.sql();
        let (key, count) = (sql.bind(key), sql.bind(count as i64));
        // Hidden from the planner, which would otherwise walk through all of the app's events.
        let in_app = app.map_or(String::new(), |app| format!("AND app || '' = {}", sql.bind(app)));
        let text =
            format!("SELECT app, owner FROM event WHERE caller_key = {key} AND NOT cancelled {in_app} LIMIT {count}");
        self.within(QUICK, sql.read(&self.reader(), text, |row| Ok((row.next()?, row.next()?)))).await
    }

    /// Makes `wanted` the event's reminders, if the version of `booking` allows.
    pub async fn book_event(
        &self,
        key: Scoped<'_>,
        booking: &Booking,
        wanted: &[Entry],
    ) -> Result<Result<EventWritten, VersionConflict>, StoreError> {
        self.within(QUICK, async {
            let tx = self.begin().await?;
            let mut event = self.lock_or_make_event(&tx, key).await?;
            let (is_new, mut created, mut alarms) = (event.booking.is_none(), 0, Vec::new());
            match event.admits(booking) {
                Err(conflict) => return Ok(Err(conflict)),
                Ok(false) => {}
                Ok(true) => {
                    self.lock_deliveries(&tx, &event.reminders, "TRUE").await?;
                    let (rows, now) = (self.reminders_in(&tx, &event).await?, self.clock().now());
                    let plan = event.book(booking.clone(), wanted, rows, now);
                    self.cancel_in(&tx, &plan.dropped).await?;
                    self.insert_in(&tx, &plan.new).await?;
                    alarms = self.reword(&tx, plan.kept, now).await?;
                    alarms.extend(plan.new.iter().map(Entry::alarm));
                    created = plan.new.len();
                    self.update_event(&tx, &event).await?;
                }
            }
            let reminders = self.reminders_in(&tx, &event).await?;
            tx.commit().await?;
            Ok(Ok(EventWritten { event, reminders, is_new, created, alarms }))
        })
        .await
    }

    /// Cancels all of these events or none, and returns each with its reminders. With a `version`, an unknown event is
    /// saved as cancelled, since its booking may still be on its way. Without one, it is left out.
    pub async fn cancel_events(
        &self,
        keys: &[Scoped<'_>],
        version: Option<i64>,
    ) -> Result<Result<Vec<(Event, Vec<Stored>)>, VersionConflict>, StoreError> {
        self.within(if keys.len() == 1 { QUICK } else { SLOW }, async {
            let (tx, mut cancelled) = (self.begin().await?, Vec::new());
            for key in keys {
                let found = match version {
                    Some(_) => Some(self.lock_or_make_event(&tx, *key).await?),
                    None => self.event_in(&tx, *key, "FOR UPDATE").await?,
                };
                let Some(mut event) = found else { continue };
                if let Err(conflict) = event.cancel(version) {
                    return Ok(Err(conflict));
                }
                self.cancel_in(&tx, &event.reminders).await?;
                self.update_event(&tx, &event).await?;
                let reminders = self.reminders_in(&tx, &event).await?;
                cancelled.push((event, reminders));
            }
            tx.commit().await?;
            Ok(Ok(cancelled))
        })
        .await
    }

    async fn lock_or_make_event(&self, tx: &DatabaseTransaction, key: Scoped<'_>) -> Result<Event, DbErr> {
        let mut sql = self.sql();
        let (id, now) = (sql.bind(Uuid::now_v7()), sql.bind(self.clock().now().0));
        let (app, owner, name) = (sql.bind(key.app), sql.bind(key.owner), sql.bind(key.name));
        let text = format!(
            "INSERT INTO event (id, create_time, finish_time, app, owner, caller_key)
             VALUES ({id}, {now}, {now}, {app}, {owner}, {name}) ON CONFLICT DO NOTHING"
        );
        sql.execute(tx, text).await?;
        // If it was pruned in between, that is reported as a collision, and the caller tries again.
        self.event_in(tx, key, "FOR UPDATE").await?.ok_or(DbErr::RecordNotInserted)
    }

    async fn event_in(
        &self,
        db: &impl ConnectionTrait,
        key: Scoped<'_>,
        lock: &'static str,
    ) -> Result<Option<Event>, DbErr> {
        let mut sql = self.sql();
        let (app, owner, key) = (sql.bind(key.app), sql.bind(key.owner), sql.bind(key.name));
        let text = format!(
            "SELECT id, app, owner, caller_key, create_time, version, cancelled, booking, reminders FROM event
             WHERE app = {app} AND owner = {owner} AND caller_key = {key} {}",
            sql.locking(lock)
        );
        let events = sql.read(db, text, |row| {
            Ok(Event {
                id: row.next()?,
                app: row.next()?,
                owner: row.next()?,
                key: row.next()?,
                create_time: row.time()?,
                version: row.next()?,
                cancelled: row.next()?,
                booking: row.optional_json()?,
                reminders: row.optional_json()?.unwrap_or_default(),
            })
        });
        Ok(events.await?.pop())
    }

    async fn reminders_in(&self, db: &impl ConnectionTrait, event: &Event) -> Result<Vec<Stored>, DbErr> {
        let mut rows = self.find_in(db, &event.reminders).await?;
        rows.sort_by_key(|row| (row.entry.notification.trigger_time, row.entry.notification.id));
        Ok(rows)
    }

    async fn update_event(&self, tx: &DatabaseTransaction, event: &Event) -> Result<(), DbErr> {
        let now = self.clock().now();
        let mut sql = self.sql();
        let text = format!(
            "UPDATE event SET finish_time = {}, version = {}, cancelled = {}, booking = {}, reminders = {} WHERE id = {}",
            sql.bind(event.booking.as_ref().map_or(now, |booking| booking.time.max(now)).0),
            sql.bind(event.version),
            sql.bind(event.cancelled),
            sql.bind(event.booking.as_ref().map(json)),
            sql.bind(json(&event.reminders)),
            sql.bind(event.id)
        );
        sql.execute(tx, text).await.map(drop)
    }
}
