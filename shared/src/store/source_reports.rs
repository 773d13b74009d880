//! What a relay last found at each source, for operators. No promise depends on it.
//!
//! A report is a few watermarks named `source NAME FIGURE`, so a producer can show it without reaching the source.

use std::{collections::HashMap, time::Duration};

use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, sea_query::OnConflict};

use super::{entities::watermark, error::Result, outbox::OutboxCounts, session::Session};
use crate::domain::Moment;

const PREFIX: &str = "source ";
const FIGURES: [&str; 5] = ["seen", "health", "waiting", "refused", "oldest"];

/// The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceHealth {
    Working = 0,
    Unavailable = 1,
    Misconfigured = 2,
}

#[derive(Clone, Debug)]
pub struct SourceReport {
    pub name: String,
    pub seen_time: Moment,
    pub health: SourceHealth,
    /// Zero unless it is working.
    pub counts: OutboxCounts,
}

impl SourceReport {
    /// In the order of [`FIGURES`].
    fn figures(&self) -> [i64; 5] {
        let OutboxCounts { waiting, refused, oldest } = self.counts;
        [self.seen_time.0, self.health as i64, waiting, refused, oldest.as_millis() as i64]
    }

    fn of_figures(name: &str, [seen, health, waiting, refused, oldest]: [i64; 5]) -> Self {
        let health = match health {
            0 => SourceHealth::Working,
            1 => SourceHealth::Unavailable,
            _ => SourceHealth::Misconfigured,
        };
        let counts = OutboxCounts { waiting, refused, oldest: Duration::from_millis(oldest.unsigned_abs()) };
        Self { name: name.into(), seen_time: Moment(seen), health, counts }
    }
}

impl Session {
    pub async fn report_source(&self, report: &SourceReport) -> Result<()> {
        let marks = FIGURES.into_iter().zip(report.figures()).map(|(figure, value)| {
            watermark::Model { name: mark_name(&report.name, figure), value, id: None }.into_active_model()
        });
        let update = OnConflict::column(watermark::Column::Name).update_column(watermark::Column::Value).to_owned();
        watermark::Entity::insert_many(marks).on_conflict(update).exec_without_returning(&self.db).await?;
        Ok(())
    }

    /// The last report of each source that has ever had one, by name.
    pub async fn source_reports(&self) -> Result<Vec<SourceReport>> {
        let marks = watermark::Entity::find().filter(watermark::Column::Name.starts_with(PREFIX));
        let marks = marks.order_by_asc(watermark::Column::Name).all(&self.db).await?;
        let values: HashMap<&str, i64> = marks.iter().map(|mark| (mark.name.as_str(), mark.value)).collect();
        let figure = |name: &str, figure| values.get(mark_name(name, figure).as_str()).copied().unwrap_or_default();
        let names = marks.iter().filter_map(|mark| mark.name.strip_prefix(PREFIX)?.strip_suffix(" seen"));
        Ok(names.map(|name| SourceReport::of_figures(name, FIGURES.map(|it| figure(name, it)))).collect())
    }
}

fn mark_name(source: &str, figure: &str) -> String {
    format!("{PREFIX}{source} {figure}")
}
