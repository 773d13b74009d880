//! Changes the fields and due times of notifications that have not been sent.

use sea_orm::{
    ColumnTrait, EntityTrait, IdenStatic, Iterable, ModelTrait, QueryFilter, QueryOrder, QuerySelect, sea_query::Expr,
};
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
            let (reworded, others): (Vec<&Edit>, Vec<&Edit>) = chunk
                .iter()
                .partition(|edit| edit.is_regrouped() || !edit.old.notification.has_same_words(&edit.new.notification));
            let (notifications, columns) = changes(others, notification_model);
            self.update_models(notifications, columns).await?;
            self.save_with_own_words(reworded).await?;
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

    /// Writes all of their words into the rows, which may have had some from a shared text or a correction. One that leaves
    /// its group is taken out of that group's kept counts.
    async fn save_with_own_words(&self, edits: Vec<&Edit>) -> Result<()> {
        use notification::Column::{Content, Counted, Data, Id, Revision, Template, TextId, Title};
        let ids: Vec<NotificationId> = edits.iter().map(|edit| edit.new.notification.id).collect();
        if ids.is_empty() {
            return Ok(());
        }
        let moved = edits.iter().filter(|edit| edit.is_regrouped());
        let moved: Vec<NotificationId> = moved.map(|edit| edit.new.notification.id).collect();
        let (text_ids, words) = (self.text_ids(&ids).await?, [Title, Content, Template, Data, TextId, Revision]);
        let (notifications, mut columns) = changes(edits, notification_model);
        columns.retain(|column| words.iter().all(|word| word.as_str() != column.as_str()));
        self.update_models(notifications, columns.into_iter().chain(words).collect()).await?;
        if !moved.is_empty() {
            let uncount = notification::Entity::update_many().col_expr(Counted, Expr::value(false));
            uncount.filter(is_among(Id, &moved)).exec(&self.db).await?;
            let uncount = delivery::Entity::update_many().col_expr(delivery::Column::CountKey, Expr::null());
            uncount.filter(is_among(delivery::Column::Id, &moved)).exec(&self.db).await?;
        }
        self.delete_unused_texts(&text_ids).await
    }

    /// Takes a notification's key from it, so that another can have it.
    pub async fn release_key(&self, id: NotificationId) -> Result<()> {
        let release = notification::Entity::update_many().col_expr(notification::Column::CallerKey, Expr::null());
        release.filter(notification::Column::Id.eq(id.0)).exec(&self.db).await?;
        Ok(())
    }
}

fn notification_model(stored: &StoredNotification) -> notification::Model {
    stored.notification.clone().into()
}

/// The new rows of one table, and the columns in which any of them differs from its old row.
fn changes<'a, Model: ModelTrait>(
    edits: impl IntoIterator<Item = &'a Edit>,
    model_of: impl Fn(&StoredNotification) -> Model,
) -> (Vec<Model>, Vec<<Model::Entity as EntityTrait>::Column>) {
    let (old, new): (Vec<Model>, Vec<Model>) =
        edits.into_iter().map(|edit| (model_of(&edit.old), model_of(&edit.new))).unzip();
    let columns = <Model::Entity as EntityTrait>::Column::iter()
        .filter(|column| old.iter().zip(&new).any(|(old, new)| old.get(*column) != new.get(*column)));
    let columns = columns.collect();
    (new, columns)
}
