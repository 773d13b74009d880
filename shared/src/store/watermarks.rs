//! How far a duty of the whole pool has come. A watermark moves by compare-and-swap, so no duty needs a leader.

use sea_orm::{ActiveValue::Set, ColumnTrait, EntityTrait, QueryFilter, UpdateMany};

use super::{entities::watermark, error::Result, session::Session};
use crate::domain::{Moment, NotificationId, Position};

const ARMED: &str = "armed";

impl Session {
    pub(super) async fn watermark(&self, name: &str) -> Result<Option<watermark::Model>> {
        Ok(watermark::Entity::find_by_id(name).one(&self.db).await?)
    }

    /// The first position whose rows have not been handed to a timer by a pass over the horizon.
    pub async fn armed_until(&self) -> Result<Option<Position>> {
        let mark = self.watermark(ARMED).await?;
        Ok(mark.and_then(|mark| Some(Position { due: Moment(mark.value), id: NotificationId(mark.id?) })))
    }

    /// Moves the watermark if it still stands at `from`, and says whether it did.
    pub async fn advance_armed(&self, from: Position, to: Position) -> Result<bool> {
        let swap =
            set_armed(to).filter(watermark::Column::Value.eq(from.due.0)).filter(watermark::Column::Id.eq(from.id.0));
        Ok(swap.exec(&self.db).await?.rows_affected == 1)
    }

    /// Declares every row unarmed. The watermark gets a value that it never had, so a pass under way cannot move it on.
    pub async fn rewind_armed(&self) -> Result<()> {
        set_armed(Position { due: Moment(0), id: NotificationId::generate() }).exec(&self.db).await?;
        Ok(())
    }
}

fn set_armed(to: Position) -> UpdateMany<watermark::Entity> {
    let moved = watermark::ActiveModel { value: Set(to.due.0), id: Set(Some(to.id.0)), ..Default::default() };
    watermark::Entity::update_many().set(moved).filter(watermark::Column::Name.eq(ARMED))
}
