//! Reads, lists, puts and patches contacts. A browser token reaches only its own preferences.

use punctual_shared::{
    domain::{Contact, Invalid, quoted},
    store::ContactLock,
};

use super::{
    fields::ContactRequest,
    save::ContactChange,
    view::{ContactPage, ContactView},
};
use crate::{
    admission::RequestKind,
    caller::Caller,
    error::{Error, Result},
    input::{Object, value},
    notifications::{Paging, Written},
    service::Service,
    unit_of_work::UnitOfWork,
};

impl Service {
    pub async fn get_contact(&self, caller: &Caller, id: &str) -> Result<ContactView> {
        check_id(caller, id)?;
        let found = self.store.reader().find_contact(&caller.app, id, ContactLock::None).await?;
        Ok(ContactView::for_caller(found.ok_or_else(|| missing(id))?, caller))
    }

    pub async fn list_contacts(&self, caller: &Caller, paging: Paging) -> Result<ContactPage> {
        let _permit = self.admit(&caller.app, RequestKind::Read).await?;
        let mut contacts = self.store.reader().contacts(&caller.app, &paging.last_name()?, paging.limit() + 1).await?;
        let next = paging.end_page(&mut contacts, |contact| &contact.id);
        Ok(ContactPage { items: contacts.into_iter().map(|it| ContactView::for_caller(it, caller)).collect(), next })
    }

    pub async fn put_contact(&self, caller: &Caller, id: &str, body: Object<'_>) -> Result<Written<ContactView>> {
        self.change_contact(caller, id, body, |request, old| Ok(request.replace(old)?)).await
    }

    pub async fn patch_contact(&self, caller: &Caller, id: &str, body: Object<'_>) -> Result<ContactView> {
        if let Some(name) = ["to", "data"].into_iter().find(|name| caller.token.is_some() && body.get(name).is_some()) {
            let detail = format!("{name}: a token may change only muted, window, timeZone and locale");
            return Err(Error::forbidden("forbidden", detail));
        }
        let patch =
            |request: &ContactRequest, old: Option<&Contact>| Ok(request.patch(old.ok_or_else(|| missing(id))?)?);
        Ok(self.change_contact(caller, id, body, patch).await?.view)
    }

    async fn change_contact(
        &self,
        caller: &Caller,
        id: &str,
        body: Object<'_>,
        apply: impl Fn(&ContactRequest, Option<&Contact>) -> Result<Contact>,
    ) -> Result<Written<ContactView>> {
        check_id(caller, id)?;
        let request = ContactRequest::read(body, self.channels.of(&caller.app))?;
        if request.id.as_ref().is_some_and(|in_body| in_body != id) {
            return Err(Invalid::new("id", "differs from the one in the path; give only one").into());
        }
        let change = async |work: &mut UnitOfWork<'_>| {
            let old = work.transaction.find_contact(&caller.app, id, ContactLock::Exclusive).await?;
            let (is_new, new) = (old.is_none(), apply(&request, old.as_ref().map(|old| &old.contact))?);
            let saved =
                work.save_contacts(&caller.app, vec![ContactChange { id: id.into(), old, new }]).await?.remove(0);
            Ok(Written { view: ContactView::for_caller(saved, caller), is_new })
        };
        self.write(caller, change).await
    }
}

/// For a token, no other contact exists.
pub(super) fn check_id(caller: &Caller, id: &str) -> Result<()> {
    value::owner(id).map_err(|reason| Invalid::new("id", reason))?;
    if caller.token.is_some() && id != caller.owner { Err(missing(id)) } else { Ok(()) }
}

fn missing(id: &str) -> Error {
    Error::not_found(format!("there is no contact {}", quoted(id)))
}
