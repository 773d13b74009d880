//! Changes the fields and due times of notifications that have not been sent.

use sea_orm::{ColumnTrait, EntityTrait, Iterable, ModelTrait, QueryFilter, QueryOrder, QuerySelect, sea_query::Expr};
use uuid::Uuid;

use super::{
    entities::{delivery, notification},
    error::Result,
    session::{CHUNK_ROWS, Transaction, is_among},
};
use crate::domain::{Edit, NotificationId, StoredNotification};

impl Transaction {
    /// Reads those of at most [`CHUNK_ROWS`] `ids` that exist. No one else can claim or change them until this
    /// transaction ends.
    pub async fn lock(&self, ids: &[NotificationId]) -> Result<Vec<StoredNotification>> {
        // The lock is a statement of its own, so that the read sees any edit that it had to wait for.
        let rows = delivery::Entity::find().select_only().column(delivery::Column::Id);
        let rows = rows.filter(is_among(delivery::Column::Id, ids)).order_by_asc(delivery::Column::Id).lock_exclusive();
        rows.into_tuple::<Uuid>().all(&self.db).await?;
        self.find_all(ids).await
    }

    /// Saves edits of notifications that this transaction has locked.
    ///
    /// Every edit rewrites the `delivery` row, which is how a claim that began before the commit knows that the words it
    /// sees are old. It also notes the count of attempts, so that a late result of one of those is not taken for a send
    /// of the new fields.
    pub async fn save_edits(&self, edits: &[Edit]) -> Result<()> {
        for chunk in edits.chunks(CHUNK_ROWS) {
            let (notifications, columns) =
                changes(chunk, |stored| notification::Model::from(stored.notification.clone()));
            self.update_models(notifications, columns).await?;
            let (deliveries, mut columns) =
                changes(chunk, |stored| delivery::Model::new(&stored.notification, &stored.progress));
            columns.push(delivery::Column::EditedAtAttempt);
            self.update_models(deliveries, columns).await?;
            for Edit { old, new: StoredNotification { notification, .. } } in chunk {
                if old.notification.extras.then != notification.extras.then {
                    self.set_mentions(notification.id.0, notification.mentions_in_steps().collect()).await?;
                }
            }
        }
        Ok(())
    }

    /// Takes a notification's key from it, so that another can have it.
    pub async fn release_key(&self, id: NotificationId) -> Result<()> {
        let release = notification::Entity::update_many().col_expr(notification::Column::CallerKey, Expr::null());
        release.filter(notification::Column::Id.eq(id.0)).exec(&self.db).await?;
        Ok(())
    }
}

/// The new rows of one table, and the columns in which any of them differs from its old row.
fn changes<Model: ModelTrait>(
    edits: &[Edit],
    model_of: impl Fn(&StoredNotification) -> Model,
) -> (Vec<Model>, Vec<<Model::Entity as EntityTrait>::Column>) {
    let (old, new): (Vec<Model>, Vec<Model>) =
        edits.iter().map(|edit| (model_of(&edit.old), model_of(&edit.new))).unzip();
    let columns = <Model::Entity as EntityTrait>::Column::iter()
        .filter(|column| old.iter().zip(&new).any(|(old, new)| old.get(*column) != new.get(*column)));
    let columns = columns.collect();
    (new, columns)
}
