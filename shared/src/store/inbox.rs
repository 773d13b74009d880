//! The items of all inboxes. Their numbers commit in order, so a reader who has seen one has seen all before it.

use sea_orm::{
    ColumnTrait, EntityTrait, FromQueryResult, QueryFilter, QueryOrder, QuerySelect, Select,
    sea_query::{Expr, LockBehavior, LockType},
};
use uuid::Uuid;

use super::{
    entities::{
        inbox_item::{Column, Entity, Model},
        watermark,
    },
    error::Result,
    session::{Session, Transaction, is_any_of},
};
use crate::domain::AttemptResult;

/// The watermark that holds the last number.
const LAST_NUMBER: &str = "inbox";
const ACK_TIME: &str = "(SELECT ack_time FROM delivery WHERE id = inbox_item.id)";

#[derive(Clone, Debug, FromQueryResult)]
pub struct InboxItem {
    pub id: Uuid,
    pub number: i64,
    pub time: i64,
    pub app: String,
    pub contact: String,
    pub category: Option<String>,
    pub title: Option<String>,
    pub content: String,
    pub data: Option<String>,
    pub ack_time: Option<i64>,
}

/// Says whose inbox has a new item.
#[derive(Clone, Debug, FromQueryResult)]
pub struct InboxNews {
    pub number: i64,
    pub app: String,
    pub contact: String,
}

#[derive(Clone, Copy, Debug)]
pub enum InboxRange {
    /// The newest first.
    Before(i64),
    /// The oldest first.
    After(i64),
}

impl Session {
    pub async fn last_inbox_number(&self) -> Result<i64> {
        Ok(self.watermark(LAST_NUMBER).await?.map_or(0, |mark| mark.value))
    }

    pub async fn inbox(&self, app: &str, contact: &str, range: InboxRange, count: usize) -> Result<Vec<InboxItem>> {
        let page = match range {
            InboxRange::Before(end) => of(app, contact).filter(Column::Number.lt(end)).order_by_desc(Column::Number),
            InboxRange::After(start) => of(app, contact).filter(Column::Number.gt(start)).order_by_asc(Column::Number),
        };
        self.read_items(page.limit(count as u64)).await
    }

    pub async fn count_unread(&self, app: &str, contact: &str) -> Result<i64> {
        let count = of(app, contact).select_only().expr(Expr::cust("count(*)"));
        let count = count.filter(Expr::cust(format!("{ACK_TIME} IS NULL")));
        Ok(count.into_tuple().one(&self.db).await?.unwrap_or_default())
    }

    /// The first `count` items of all inboxes after the one with the number `after`.
    pub async fn inbox_news(&self, after: i64, count: usize) -> Result<Vec<InboxNews>> {
        let news = Entity::find().select_only().columns([Column::Number, Column::App, Column::Contact]);
        let news = news.filter(Column::Number.gt(after)).order_by_asc(Column::Number).limit(count as u64);
        Ok(news.into_model().all(&self.db).await?)
    }

    /// The items with a chunk of `numbers`, in order.
    pub async fn inbox_items(&self, numbers: &[i64]) -> Result<Vec<InboxItem>> {
        let items = Entity::find().filter(is_any_of(Column::Number, numbers.iter().copied()));
        self.read_items(items.order_by_asc(Column::Number)).await
    }

    async fn read_items(&self, items: Select<Entity>) -> Result<Vec<InboxItem>> {
        Ok(items.expr_as(Expr::cust(ACK_TIME), "ack_time").into_model().all(&self.db).await?)
    }
}

impl Transaction {
    /// Takes the lock under which items are numbered, and says whether it was free.
    pub async fn try_lock_inboxes(&self) -> Result<bool> {
        let lock = watermark::Entity::find_by_id(LAST_NUMBER);
        Ok(lock.lock_with_behavior(LockType::Update, LockBehavior::SkipLocked).one(&self.db).await?.is_some())
    }

    /// Puts the notifications of `sent` in their contacts' inboxes. This transaction has their lock.
    pub async fn add_to_inboxes(&self, sent: &[&AttemptResult]) -> Result<()> {
        if sent.is_empty() {
            return Ok(());
        }
        let last = self.last_inbox_number().await?;
        let items = sent.iter().zip(last + 1..).map(|(result, number)| {
            let notification = &result.claimed.notification;
            Model {
                id: notification.id.0,
                number,
                time: result.ended.0,
                app: notification.app.clone(),
                contact: notification.contact.clone().unwrap_or_default(),
                category: notification.extras.category.clone(),
                title: notification.title.clone(),
                content: notification.content.clone(),
                data: notification.data.clone(),
            }
        });
        self.insert_models(items.collect(), |_| {}).await?;
        self.set_watermark(LAST_NUMBER, last + sent.len() as i64).await
    }

    pub async fn delete_inbox(&self, app: &str, contact: &str) -> Result<()> {
        Entity::delete_many().filter(Column::Contact.eq(contact)).filter(Column::App.eq(app)).exec(&self.db).await?;
        Ok(())
    }
}

fn of(app: &str, contact: &str) -> Select<Entity> {
    Entity::find().filter(Column::Contact.eq(contact)).filter(Column::App.eq(app))
}
