//! Puts, reads, lists and deletes templates.

use punctual_shared::{domain::quoted, store::StoredTemplate};
use serde::Serialize;
use utoipa::ToSchema;

use super::fields::{TemplateFields, TemplateView};
use crate::{
    admission::RequestKind,
    caller::Caller,
    error::{Error, Result},
    input::Object,
    limits,
    notifications::{Paging, Written},
    service::Service,
    unit_of_work::UnitOfWork,
};

#[derive(Serialize, ToSchema)]
pub struct TemplatePage {
    items: Vec<TemplateView>,
    /// The `cursor` of the next page, if there is one.
    next: Option<String>,
}

impl Service {
    pub async fn get_template(&self, caller: &Caller, name: &str) -> Result<TemplateView> {
        Ok(self.store.reader().find_template(&caller.app, name).await?.ok_or_else(|| missing(name))?.into())
    }

    pub async fn list_templates(&self, caller: &Caller, paging: Paging) -> Result<TemplatePage> {
        let _permit = self.admit(&caller.app, RequestKind::Read).await?;
        let mut stored = self.store.reader().templates(&caller.app, &paging.last_name()?, paging.limit() + 1).await?;
        let next = paging.end_page(&mut stored, |template| &template.name);
        Ok(TemplatePage { items: stored.into_iter().map(TemplateView::from).collect(), next })
    }

    /// Every attempt that is claimed after the answer renders the new texts.
    pub async fn put_template(&self, caller: &Caller, name: &str, body: Object<'_>) -> Result<Written<TemplateView>> {
        let fields = TemplateFields::read(body)?;
        let permit = self.admit(&caller.app, RequestKind::Write).await?;
        let source = serde_json::to_string(&fields.compile().await?.0).map_err(Error::internal)?;
        let template = StoredTemplate { app: caller.app.clone(), name: name.into(), update_time: self.now().0, source };
        let save = async |work: &mut UnitOfWork<'_>| {
            let is_new = work.transaction.save_template(template.clone()).await?;
            match work.transaction.measure_templates(&caller.app).await? {
                (count, bytes) if count <= limits::TEMPLATES && bytes <= limits::TEMPLATES_BYTES => Ok(is_new),
                _ => {
                    let (count, size) = (limits::TEMPLATES, limits::TEMPLATES_BYTES >> 20);
                    let detail = format!("an app may have {count} templates, of {size} MiB in all; delete one first");
                    Err(Error::conflict("too_many_templates", detail))
                }
            }
        };
        let is_new = self.write_admitted(&permit, &caller.actor, save).await?;
        Ok(Written { view: template.into(), is_new })
    }

    pub async fn delete_template(&self, caller: &Caller, name: &str) -> Result<TemplateView> {
        let view = self.get_template(caller, name).await?;
        let permit = self.admit(&caller.app, RequestKind::Write).await?;
        if self.store.reader().is_template_in_use(&caller.app, name).await? {
            let detail =
                "a schedule, or a notification that could still be sent, has this template; cancel those first";
            return Err(Error::conflict("in_use", detail));
        }
        let delete = async |work: &mut UnitOfWork<'_>| Ok(work.transaction.delete_template(&caller.app, name).await?);
        self.write_admitted(&permit, &caller.actor, delete).await.map(|()| view)
    }
}

fn missing(name: &str) -> Error {
    Error::not_found(format!("there is no template {}", quoted(name)))
}
