//! Dead letters on their way to the broker. One is noted with its failure, and deleted once the broker confirms it.

use std::time::Duration;

use sea_orm::{
    ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect,
    sea_query::{Expr, ExprTrait, LockBehavior, LockType},
};

use super::{
    entities::{
        attempt,
        unposted_letter::{Column, Entity, Model},
    },
    error::Result,
    find::Attempt,
    session::{Session, Transaction, is_among},
};
use crate::domain::{ClaimedNotification, NotificationId};

#[derive(Clone, Debug)]
pub struct UnpostedLetter {
    pub id: NotificationId,
    /// The number of the attempt that made it FAILED.
    pub attempts: i32,
    /// That attempt, unless the notification has been pruned.
    pub attempt: Option<Attempt>,
}

impl Transaction {
    pub async fn note_dead_letters(&self, failed: &[&ClaimedNotification]) -> Result<()> {
        let letter = |row: &&ClaimedNotification| Model {
            notification_id: row.notification.id.0,
            attempts: row.attempt,
            lease_until: 0,
        };
        self.insert_models(failed.iter().map(letter).collect(), |_| {}).await.map(drop)
    }

    /// Takes up to `count` letters that no other consumer is posting, until `lease` is over.
    pub async fn claim_dead_letters(&self, count: usize, lease: Duration) -> Result<Vec<UnpostedLetter>> {
        let now = self.now();
        let free = Entity::find()
            .filter(Column::LeaseUntil.lte(now.0))
            .order_by_asc(Column::NotificationId)
            .order_by_asc(Column::Attempts);
        let free = free
            .limit(count as u64)
            .lock_with_behavior(LockType::Update, LockBehavior::SkipLocked)
            .all(&self.db)
            .await?;
        let ids: Vec<NotificationId> = free.iter().map(|letter| NotificationId(letter.notification_id)).collect();
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let take = Entity::update_many().col_expr(Column::LeaseUntil, Expr::value((now + lease).0));
        let take = take.filter(is_among(Column::NotificationId, &ids)).filter(Column::LeaseUntil.lte(now.0));
        let taken = take.exec_with_returning(&self.db).await?;
        let attempts =
            attempt::Entity::find().filter(is_among(attempt::Column::NotificationId, &ids)).all(&self.db).await?;
        let with_attempt = |Model { notification_id, attempts: number, .. }: Model| {
            let attempt = attempts.iter().find(|it| (it.notification_id, it.number) == (notification_id, number));
            UnpostedLetter {
                id: NotificationId(notification_id),
                attempts: number,
                attempt: attempt.cloned().map(Attempt::from),
            }
        };
        Ok(taken.into_iter().map(with_attempt).collect())
    }
}

impl Session {
    /// Deletes letters that the broker has confirmed. The condition on the ids alone keeps the plan on the primary key.
    pub async fn delete_dead_letters(&self, letters: &[UnpostedLetter]) -> Result<()> {
        let ids: Vec<NotificationId> = letters.iter().map(|letter| letter.id).collect();
        let posted = letters.iter().map(|letter| (letter.id.0, letter.attempts));
        let posted = Expr::tuple([Expr::col(Column::NotificationId), Expr::col(Column::Attempts)]).in_tuples(posted);
        Entity::delete_many().filter(is_among(Column::NotificationId, &ids)).filter(posted).exec(&self.db).await?;
        Ok(())
    }
}
