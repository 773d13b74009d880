//! The stages before a send: resolve the contact, take a job's turn, ask the app, render the template, and count against a cap.
//!
//! Each may end the attempt. Its error is then the attempt's outcome.

use std::time::Duration;

use punctual_channels::{Advice, SendError};
use punctual_shared::{
    domain::{
        AttemptOutcome, CancelReason, ClaimedNotification, Contact, Failure, Mention, NameHash, Outcome, SentAs,
        calendar::Turn,
    },
    store::{App, CapUse},
};

use crate::Consumer;

/// A row that cannot be prepared because the database does not answer waits this long.
const TRY_AGAIN_AFTER: Duration = Duration::from_millis(250);
/// A firing that waits for its turn is woken when the run before it ends. This only covers a wake that was missed.
const ASK_FOR_TURN_EVERY: Duration = Duration::from_secs(60);

/// What the stages have settled, beside the title, content and data, which they write into the claimed notification.
#[derive(Default)]
pub(super) struct Draft {
    /// Its contact's, if it has no `to`.
    pub addresses: Vec<String>,
    pub html: Option<String>,
    pub unsubscribe_url: Option<String>,
    pub is_rendered: bool,
    pub sent_as: SentAs,
    pub is_counted_against_cap: bool,
}

impl Consumer {
    pub(super) async fn prepare(
        &self,
        row: &mut ClaimedNotification,
        app: &App,
        limit: Duration,
        draft: &mut Draft,
    ) -> Result<(), AttemptOutcome> {
        let contact = self.resolve(row, draft)?;
        self.take_turn(row).await?;
        self.check(row, app, limit, draft).await?;
        self.render(row, app, &contact, draft).await?;
        if row.notification.extras.category.is_some()
            && self.service.channels.of(&row.notification.app).is_mail(&row.notification.channel)
        {
            draft.unsubscribe_url = self.service.unsubscribe_url(&row.notification).await.map_err(|_| self.later())?;
        }
        self.count_against_cap(row, app, draft).await
    }

    fn resolve(&self, row: &mut ClaimedNotification, draft: &mut Draft) -> Result<Contact, AttemptOutcome> {
        let contact = row.contact_profile.take().as_deref().map(serde_json::from_str::<Contact>).transpose();
        let unreadable =
            |_| self.fail(row, "unreadable_row", "this version of punctual cannot read its contact".into());
        let contact = contact.map_err(unreadable)?.unwrap_or_default();
        if row.notification.contact.is_some() {
            // It has followed already, unless it was made at the same moment as its contact, or has been retried by hand.
            row.notification.follow(&contact);
        }
        let (about, cancelled) = (&row.notification, |reason| Err(AttemptOutcome::Cancelled { reason }));
        if about.to.is_none() {
            draft.addresses = contact.addresses(&about.channel).to_vec();
        }
        if let Some(outcome) = row.instead_of_sending(self.service.now()) {
            Err(outcome)
        } else if contact.mutes(about) {
            cancelled(CancelReason::Muted)
        } else if about.to.is_none()
            && draft.addresses.is_empty()
            && self.service.channels.of(&about.app).needs_address(&about.channel)
        {
            cancelled(CancelReason::NoAddress)
        } else {
            Ok(contact)
        }
    }

    async fn take_turn(&self, row: &ClaimedNotification) -> Result<(), AttemptOutcome> {
        match self.service.take_turn(row).await.map_err(|_| self.later())? {
            Turn::Go => Ok(()),
            Turn::Cancel => Err(AttemptOutcome::Cancelled { reason: CancelReason::Overlap }),
            Turn::Wait => {
                let now = self.service.now();
                Err(AttemptOutcome::Released { due: row.notification.due_from(now + ASK_FOR_TURN_EVERY, now) })
            }
        }
    }

    /// Words from its check take the place of its template, and a title of its own that of the template's.
    async fn render(
        &self,
        row: &mut ClaimedNotification,
        app: &App,
        contact: &Contact,
        draft: &mut Draft,
    ) -> Result<(), AttemptOutcome> {
        if row.notification.template.is_none() || !row.notification.content.is_empty() {
            return Ok(());
        }
        let rendered = self.service.render(app, &row.notification, contact).await.map_err(|_| self.later())?;
        let rendered = rendered.map_err(|cause| self.fail(row, "template_error", cause))?;
        let about = &mut row.notification;
        (about.content, draft.html, draft.is_rendered) = (rendered.content, rendered.html, true);
        about.title = about.title.take().or(rendered.title);
        draft.sent_as.title.clone_from(&about.title);
        Ok(())
    }

    /// It comes last, so that only what is really sent uses up a cap.
    async fn count_against_cap(
        &self,
        row: &ClaimedNotification,
        app: &App,
        draft: &mut Draft,
    ) -> Result<(), AttemptOutcome> {
        let about = &row.notification;
        let (Some(cap), Some(contact), Some(category)) =
            (app.rules.cap_of(about), &about.contact, &about.extras.category)
        else {
            return Ok(());
        };
        let (person, category) = (Mention::person(&app.name, contact), category.clone());
        // If the answer is lost, it may have been counted all the same.
        draft.is_counted_against_cap = true;
        match self
            .service
            .count_against_cap(CapUse { id: about.id, app: NameHash::of(&app.name), person, category, cap })
            .await
        {
            Ok(true) => Ok(()),
            Ok(false) => Err(AttemptOutcome::Cancelled { reason: CancelReason::Capped }),
            Err(_) => Err(self.later()),
        }
    }

    /// A failed attempt that has sent nothing, and is retried like any other.
    pub(super) fn fail(&self, row: &ClaimedNotification, code: &str, cause: String) -> AttemptOutcome {
        let failure = Failure::new(code, cause, Outcome::Refused);
        self.service.after_error(row, SendError { failure, advice: Advice::Retry, retry_after: None })
    }

    pub(super) fn later(&self) -> AttemptOutcome {
        AttemptOutcome::Released { due: self.service.now() + TRY_AGAIN_AFTER }
    }
}
