//! The templates of apps.

use sea_orm::{
    ColumnTrait, EntityTrait, FromQueryResult, QueryFilter, QueryOrder, QuerySelect,
    sea_query::{Expr, OnConflict},
};

use super::{
    entities::template::{Column, Entity, Model},
    error::Result,
    session::{Session, Transaction},
};
use crate::domain::Mention;

pub type StoredTemplate = Model;

impl Session {
    pub async fn find_template(&self, app: &str, name: &str) -> Result<Option<StoredTemplate>> {
        Ok(Entity::find_by_id((app.to_owned(), name.to_owned())).one(&self.db).await?)
    }

    /// The first `count` of an app's templates whose names sort after `after`.
    pub async fn templates(&self, app: &str, after: &str, count: usize) -> Result<Vec<StoredTemplate>> {
        let page = Entity::find().filter(Column::App.eq(app)).filter(Column::Name.gt(after)).order_by_asc(Column::Name);
        Ok(page.limit(count as u64).all(&self.db).await?)
    }

    /// How many templates an app has, and the bytes of their sources.
    pub async fn measure_templates(&self, app: &str) -> Result<(i64, i64)> {
        let sums = [Expr::cust("count(*)"), Expr::cust("coalesce(sum(octet_length(source)), 0)")];
        let measure = Entity::find().select_only().exprs(sums).filter(Column::App.eq(app));
        Ok(measure.into_tuple().one(&self.db).await?.unwrap_or_default())
    }

    /// Whether a schedule, or a notification or a step of its chain that could still be sent, has the template.
    pub async fn is_template_in_use(&self, app: &str, name: &str) -> Result<bool> {
        #[derive(FromQueryResult)]
        struct Row {
            is_used: bool,
        }
        const SQL: &str = "SELECT EXISTS (
                SELECT 1 FROM notification n WHERE template = $1 AND app = $2
                    AND (SELECT status FROM delivery d WHERE d.id = n.id) IN ('PENDING', 'SENDING', 'FAILED'))
            OR EXISTS (
                SELECT 1 FROM correction c WHERE template = $1 AND app = $2
                    AND revision = (SELECT max(revision) FROM correction l
                                    WHERE l.group_name = c.group_name AND l.app = c.app AND l.owner = c.owner)
                    AND EXISTS (
                        SELECT 1 FROM notification n WHERE n.group_name = c.group_name AND n.app = c.app AND n.owner = c.owner
                            AND (SELECT status FROM delivery d WHERE d.id = n.id) IN ('PENDING', 'SENDING', 'FAILED')))
            OR EXISTS (
                SELECT 1 FROM mention m WHERE name_hash = $3 AND (
                    (SELECT status FROM delivery d WHERE d.id = m.subject_id) IN ('PENDING', 'SENDING', 'FAILED')
                    OR (SELECT coalesce(finish_time > $4, TRUE) FROM schedule s WHERE s.id = m.subject_id))) AS is_used";
        let values = vec![name.into(), app.into(), Mention::template(app, name).0.into(), self.now().0.into()];
        Ok(self.slow_query::<Row>(SQL, values).await?.pop().is_some_and(|row| row.is_used))
    }
}

impl Transaction {
    /// Says whether it is new.
    pub async fn save_template(&self, template: StoredTemplate) -> Result<bool> {
        self.raise_templates_version(&template.app).await?;
        let is_new = self.find_template(&template.app, &template.name).await?.is_none();
        let changed = [Column::UpdateTime, Column::Source];
        let update = OnConflict::columns([Column::App, Column::Name]).update_columns(changed).to_owned();
        self.insert_models(vec![template], |insert| _ = insert.on_conflict(update)).await.map(|_| is_new)
    }

    pub async fn delete_template(&self, app: &str, name: &str) -> Result<()> {
        self.raise_templates_version(app).await?;
        Entity::delete_by_id((app.to_owned(), name.to_owned())).exec(&self.db).await?;
        Ok(())
    }
}
