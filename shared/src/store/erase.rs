//! Takes all that is a person's out of notifications and saved answers. The rows stay, so that counts stay right.

use sea_orm::{
    ActiveValue::Set,
    ColumnTrait, EntityTrait, QueryFilter, QuerySelect,
    sea_query::{Expr, ExprTrait},
};
use uuid::Uuid;

use super::{
    entities::{attempt, delivery, inbox_item, notification, saved_answer},
    error::Result,
    session::{CHUNK_ROWS, Session, Transaction, is_among, is_any_of},
};
use crate::domain::{ERASED_OWNER, NotificationId, StoredNotification};

impl Session {
    /// Up to `count` notifications of `app` that are for `person`, and as many that they own.
    pub async fn notifications_of(&self, app: &str, person: &str, count: usize) -> Result<Vec<NotificationId>> {
        use notification::Column::{App, Contact, Id, Owner};
        let mut ids: Vec<Uuid> = Vec::new();
        for is_theirs in [Contact.eq(person), Owner.eq(person).and(Expr::cust("owner <> ''"))] {
            let rows = notification::Entity::find().select_only().column(Id).filter(is_theirs).filter(App.eq(app));
            ids.append(&mut rows.limit(count as u64).into_tuple().all(&self.db).await?);
        }
        Ok(ids.into_iter().map(NotificationId).collect())
    }
}

impl Transaction {
    /// Blanks a chunk of locked notifications that will not be attempted again.
    ///
    /// Their groups stay, apart from those that a browser token named. So does who cancelled them, if that was the erasure.
    pub async fn erase(&self, rows: &[StoredNotification]) -> Result<()> {
        use notification::Column::{GroupName, Id, Owner};
        let ids: &[NotificationId] = &rows.iter().map(|stored| stored.notification.id).collect::<Vec<_>>();
        let text_ids = self.text_ids(ids).await?;
        let blank = notification::ActiveModel {
            caller_key: Set(None),
            recipient: Set(None),
            searched_recipient: Set(None),
            contact: Set(None),
            title: Set(None),
            content: Set(String::new()),
            data: Set(None),
            text_id: Set(None),
            digest: Set(None),
            extras: Set(None),
            time_zone: Set("UTC".into()),
            send_window: Set(None),
            request_hash: Set(None),
            traceparent: Set(None),
            token_access: Set(None),
            ..Default::default()
        };
        let notifications = notification::Entity::update_many()
            .set(blank)
            .col_expr(Owner, Expr::case(Owner.eq(""), "").finally(ERASED_OWNER).into())
            .col_expr(GroupName, Expr::cust("CASE WHEN token_access = 'own' THEN NULL ELSE group_name END"));
        notifications.filter(is_among(Id, ids)).exec(&self.db).await?;

        let blank = delivery::ActiveModel {
            erased: Set(true),
            sent_as: Set(None),
            changed_by: Set(None),
            ..Default::default()
        };
        let eraser = Expr::cust("CASE WHEN reason = 'erased' THEN cancelled_by END");
        let deliveries = delivery::Entity::update_many().set(blank).col_expr(delivery::Column::CancelledBy, eraser);
        deliveries.filter(is_among(delivery::Column::Id, ids)).exec(&self.db).await?;

        let attempts = attempt::Entity::update_many().col_expr(attempt::Column::Message, Expr::value(""));
        attempts.filter(is_among(attempt::Column::NotificationId, ids)).exec(&self.db).await?;
        inbox_item::Entity::delete_many().filter(is_among(inbox_item::Column::Id, ids)).exec(&self.db).await?;
        self.delete_unused_texts(&text_ids).await?;
        self.erase_corrections(rows.iter().map(|stored| &stored.notification)).await?;
        self.delete_mentions_in(&ids.iter().map(|id| id.0).collect::<Vec<_>>()).await
    }

    /// Blanks the saved answers among `ids`. Their requests still count as carried out.
    pub async fn erase_answers(&self, ids: &[Uuid]) -> Result<()> {
        use saved_answer::Column::{Answer, Id};
        for chunk in ids.chunks(CHUNK_ROWS) {
            let blank = saved_answer::Entity::update_many().col_expr(Answer, Expr::value(Vec::<u8>::new()));
            blank.filter(is_any_of(Id, chunk.iter().copied())).exec(&self.db).await?;
        }
        Ok(())
    }
}
