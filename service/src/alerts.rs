//! Saves the one alert about a span of time.

use punctual_shared::{
    domain::{Moment, Notification},
    store::StoreError,
};

use crate::service::Service;

impl Service {
    /// Closes the span with its alert, if it has one, and says whether this consumer was the first of the pool to do so.
    pub async fn close_alert_span(
        &self,
        from: Moment,
        until: Moment,
        alert: Option<Notification>,
    ) -> Result<bool, StoreError> {
        let mut work = self.begin().await?;
        let is_first = work.transaction.close_alert_span(from, until, alert.is_some()).await?;
        work.create(alert.filter(|_| is_first).as_mut_slice()).await?;
        work.commit().await.map(|()| is_first)
    }
}
