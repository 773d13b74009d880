//! How far a duty of the whole pool has come. A watermark moves by compare-and-swap, so no duty needs a leader.

use std::time::Duration;

use sea_orm::{
    ActiveValue::Set, ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, UpdateMany, sea_query::OnConflict,
};

use super::{entities::watermark, error::Result, session::Session};
use crate::domain::{Moment, NotificationId, Position};

const ARMED: &str = "armed";
/// Which of the broker's timers has every alarm up to [`ARMED`], or 0 if some went to the table timer.
const TIMER: &str = "timer";
/// The time before which no other consumer sweeps the dead-letter queue.
const LETTERS_SWEPT: &str = "letters_swept";
/// By how many the letters outnumbered the FAILED rows after the last sweep.
const LETTERS_SURPLUS: &str = "letters_surplus";

impl Session {
    pub(super) async fn watermark(&self, name: &str) -> Result<Option<watermark::Model>> {
        Ok(watermark::Entity::find_by_id(name).one(&self.db).await?)
    }

    /// Makes the watermark if it is new.
    pub(super) async fn set_watermark(&self, name: &str, value: i64) -> Result<()> {
        let mark = watermark::Model { name: name.into(), value, id: None }.into_active_model();
        let update = OnConflict::column(watermark::Column::Name).update_column(watermark::Column::Value).to_owned();
        Ok(watermark::Entity::insert(mark).on_conflict(update).exec_without_returning(&self.db).await.map(drop)?)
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

    pub async fn armed_timer(&self) -> Result<i64> {
        Ok(self.watermark(TIMER).await?.map_or(0, |mark| mark.value))
    }

    pub async fn set_armed_timer(&self, timer: i64) -> Result<()> {
        Ok(set(TIMER, timer).exec(&self.db).await.map(drop)?)
    }

    /// Notes that a process runs at `place`, and says whether the one before it there never noted its stop.
    pub async fn note_start(&self, place: &str) -> Result<bool> {
        let mark = watermark::Model { name: running_at(place), value: self.now().0, id: None }.into_active_model();
        let insert = watermark::Entity::insert(mark).on_conflict(OnConflict::new().do_nothing().to_owned());
        Ok(insert.exec_without_returning(&self.db).await? == 0)
    }

    pub async fn note_stop(&self, place: &str) -> Result<()> {
        Ok(watermark::Entity::delete_by_id(running_at(place)).exec(&self.db).await.map(drop)?)
    }

    /// Says whether this consumer may sweep the dead-letter queue, and if so keeps the others away for `lease`.
    pub async fn take_sweep_turn(&self, lease: Duration) -> Result<bool> {
        let take = set(LETTERS_SWEPT, (self.now() + lease).0).filter(watermark::Column::Value.lte(self.now().0));
        Ok(take.exec(&self.db).await?.rows_affected == 1)
    }

    pub async fn keep_sweep_turn(&self, lease: Duration) -> Result<()> {
        Ok(set(LETTERS_SWEPT, (self.now() + lease).0).exec(&self.db).await.map(drop)?)
    }

    pub async fn letter_surplus(&self) -> Result<i64> {
        Ok(self.watermark(LETTERS_SURPLUS).await?.map_or(0, |mark| mark.value))
    }

    pub async fn set_letter_surplus(&self, surplus: i64) -> Result<()> {
        Ok(set(LETTERS_SURPLUS, surplus).exec(&self.db).await.map(drop)?)
    }
}

fn running_at(place: &str) -> String {
    format!("running at {place}")
}

fn set(name: &str, value: i64) -> UpdateMany<watermark::Entity> {
    let moved = watermark::ActiveModel { value: Set(value), ..Default::default() };
    watermark::Entity::update_many().set(moved).filter(watermark::Column::Name.eq(name))
}

fn set_armed(to: Position) -> UpdateMany<watermark::Entity> {
    let moved = watermark::ActiveModel { value: Set(to.due.0), id: Set(Some(to.id.0)), ..Default::default() };
    watermark::Entity::update_many().set(moved).filter(watermark::Column::Name.eq(ARMED))
}
