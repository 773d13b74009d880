//! The most that a request may ask for. `docs/api.md` states the same figures.

use std::time::Duration;

pub const BODY_BYTES: usize = 1 << 20;
/// Also with the defaults filled into every item.
pub const BATCH_BYTES: usize = 32 << 20;
pub const BATCH_ITEMS: usize = 10_000;
/// Up to this size, a body or an answer takes no more than its connection's buffers do, and is never refused.
pub const SMALL_BYTES: usize = 32 << 10;
/// The larger bodies and answers that are in memory, of all apps together.
pub const MEMORY_BYTES: usize = 96 << 20;
/// The batches that are in temporary files. Writing many more at once would stall a database on the same disk.
pub const SPOOL_BYTES: usize = 256 << 20;
/// How many of a batch's bad items are listed.
pub const LISTED_ERRORS: usize = 100;
/// The longest silence in the middle of a body.
pub const BODY_PAUSE: Duration = Duration::from_secs(30);

pub const CONTENT_BYTES: usize = 64 << 10;
pub const DATA_BYTES: usize = 64 << 10;
pub const DATA_DEPTH: usize = 32;
pub const TITLE_BYTES: usize = 1 << 10;
pub const RECIPIENT_BYTES: usize = 4 << 10;
/// A key, a group or an owner.
pub const NAME_BYTES: usize = 255;
pub const APP_NAME_BYTES: usize = 64;
pub const CRON_BYTES: usize = 1 << 10;
pub const SKIP_DATES: usize = 1000;
pub const REMINDERS: usize = 100;
pub const ATTEMPTS: i64 = 1000;

pub const PAGE_ITEMS: i64 = 1000;
pub const DEFAULT_PAGE_ITEMS: usize = 100;

pub const TOKEN_LIFE: Duration = Duration::from_secs(30 * 86_400);
pub const DEFAULT_TOKEN_LIFE: Duration = Duration::from_secs(3600);

pub const CATEGORY_BYTES: usize = 64;
/// The categories that a contact mutes, or that an app caps.
pub const CATEGORIES: usize = 64;
/// A contact's addresses on one channel.
pub const ADDRESSES: usize = 20;
/// A contact's `data`, and all of its addresses, each. Every claim for the contact reads them.
pub const CONTACT_BYTES: usize = 16 << 10;
pub const OPTIONS_BYTES: usize = 8 << 10;
/// Of an app's own channels: how many, and the size of each one's settings.
pub const CHANNELS: usize = 100;
pub const CHANNEL_BYTES: usize = 64 << 10;
pub const COMPLETE_WITHIN: Duration = Duration::from_secs(7 * 86_400);
pub const CHAIN_STEPS: usize = 5;
/// A digest that has this many items, or bytes of them, is full, and the next item starts another.
pub const DIGEST_ITEMS: usize = 1000;
pub const DIGEST_BYTES: usize = 256 << 10;
/// How often a check may ask to be asked again.
pub const POSTPONEMENTS: u16 = 20;

/// One text of a template.
pub const TEMPLATE_TEXT_BYTES: usize = 256 << 10;
/// An app's templates, which each process keeps in memory.
pub const TEMPLATES: i64 = 1000;
pub const TEMPLATES_BYTES: i64 = 16 << 20;

/// On one producer.
pub const STREAMS_PER_CONTACT: usize = 20;
pub const STREAMS_PER_APP: usize = 10_000;
