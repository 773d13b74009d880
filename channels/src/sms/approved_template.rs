//! Turns a notification into what Aliyun and Tencent send: an approved signature and template, and its parameters.

use std::collections::BTreeMap;

use anyhow::ensure;
use punctual_shared::domain::{Invalid, NotificationId, quoted};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Fault;
use crate::{
    Message,
    channel::within,
    config::Config,
    phone,
    template::{Escape, Fields, Template},
};

const MAINLAND: &str = "a mobile number in mainland China, like \"+8613800138000\" or \"13800138000\"";
const INTERNATIONAL: &str = "a phone number outside mainland China in E.164 form, like \"+85251234567\"";
/// In characters. The providers have lower limits of their own, which depend on the account and the template.
const MAX_PARAMS: usize = 1000;
const MAX_TEMPLATE_ID: usize = 64;

/// How a provider names its templates and their parameters.
pub(crate) struct Provider {
    /// The key in the settings that names a template.
    pub template_key: &'static str,
    /// The option that does.
    pub template_option: &'static str,
    /// Whether parameters are a list, for `{1}` and `{2}`, and have no names.
    pub is_numbered: bool,
}

pub(crate) struct ApprovedTemplate {
    provider: &'static Provider,
    sign_name: Option<String>,
    id: Option<String>,
    params: Option<Vec<(String, Template)>>,
    /// The mainland and the rest of the world have separate templates, balances and quotas. A channel keeps to one of
    /// them, so that no caller's `to` can run into a refusal that would pause it for the other.
    is_international: bool,
}

pub(crate) struct Sms<'a> {
    /// In E.164 form.
    pub to: String,
    pub sign_name: Option<&'a str>,
    pub template: String,
    is_channels_template: bool,
    /// Names and values. Numbered ones are in order.
    pub params: Vec<(String, String)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Options {
    #[serde(alias = "templateCode", alias = "templateId")]
    template: Option<String>,
}

/// Read apart from the other options, so that a number keeps the digits that it was written with.
#[derive(Deserialize)]
struct WrittenParams {
    params: Option<Box<RawValue>>,
}

impl ApprovedTemplate {
    pub fn new(config: &mut Config<'_>, provider: &'static Provider) -> anyhow::Result<Self> {
        let (sign_name, is_international) = (config.text("sign_name")?, config.flag("international")?);
        ensure!(sign_name.is_some() || is_international, "`sign_name` is missing; write the approved signature");
        ensure!(!sign_name.as_deref().is_some_and(has_brackets), "`sign_name` must be written without 【 and 】");
        let sources = match provider.is_numbered {
            true => config.list("params")?.map(numbered),
            false => config.table("params")?.map(|_| config.texts("params")).transpose()?,
        };
        let compile = |(name, source): (String, String)| {
            let template = config.template(&format!("params.{name}"), &source, Escape::None)?;
            template.check_secrets(&BTreeMap::new())?;
            anyhow::Ok((name, template))
        };
        let params = sources.map(|sources| sources.into_iter().map(compile).collect()).transpose()?;
        Ok(Self { provider, sign_name, id: config.text(provider.template_key)?, params, is_international })
    }

    pub fn fill(&self, message: &Message<'_>, id: NotificationId) -> Result<Sms<'_>, Invalid> {
        let to = self.recipient(message)?;
        let template = self.template(message)?;
        // The channel's parameters were written for its own template.
        let configured = self.params.as_ref().filter(|_| self.id.as_ref().is_none_or(|own| *own == template));
        let params = match (self.params_in_options(message)?, configured) {
            (Some(params), _) => params,
            (None, Some(templates)) => {
                let fields = Fields::new(message, id, &BTreeMap::new())?;
                let rendered = templates.iter().map(|(name, value)| Ok((name.clone(), value.render(&fields)?)));
                rendered.collect::<Result<_, Invalid>>()?
            }
            (None, None) => self.params_in_data(message)?,
        };
        let size = params.iter().map(|(name, value)| name.chars().count() + value.chars().count()).sum();
        within(size, MAX_PARAMS, "characters of parameters")?;
        let is_channels_template = self.id.as_ref() == Some(&template);
        Ok(Sms { to, sign_name: self.sign_name.as_deref(), template, is_channels_template, params })
    }

    /// Checks all but the address.
    pub fn check_unaddressed(&self, message: &Message<'_>) -> Result<(), Invalid> {
        let to = if self.is_international { "+85251234567" } else { "+8613800138000" };
        self.fill(&Message { to: Some(to), ..*message }, NotificationId::default()).map(drop)
    }

    fn recipient(&self, message: &Message<'_>) -> Result<String, Invalid> {
        let example = if self.is_international { INTERNATIONAL } else { MAINLAND };
        let to = message.required_to(example)?;
        let number = match self.is_international {
            true => (phone::is_e164(to) && !to.starts_with("+86")).then(|| to.to_owned()),
            false => phone::mainland_mobile(to).map(|digits| format!("+86{digits}")),
        };
        number.ok_or_else(|| Invalid::new("to", format!("must be {example}")))
    }

    fn template(&self, message: &Message<'_>) -> Result<String, Invalid> {
        let Provider { template_key, template_option, .. } = self.provider;
        let refuse = |reason: String| Invalid::new(format!("options.{template_option}"), reason);
        let is_id = |id: &str| (1..=MAX_TEMPLATE_ID).contains(&id.len()) && id.bytes().all(|b| b.is_ascii_graphic());
        match message.options::<Options>()?.template {
            Some(id) if is_id(&id) => Ok(id),
            Some(_) => Err(refuse("must name an approved template, as the provider's console does".into())),
            None => self.id.clone().ok_or_else(|| refuse(format!("is required: the channel has no `{template_key}`"))),
        }
    }

    fn params_in_options(&self, message: &Message<'_>) -> Result<Option<Vec<(String, String)>>, Invalid> {
        const FIELD: &str = "options.params";
        let options = serde_json::from_str(message.options.unwrap_or("{}"));
        let WrittenParams { params } = options.map_err(|error| Invalid::new("options", error.to_string()))?;
        let Some(json) = params else { return Ok(None) };
        let members = match self.provider.is_numbered {
            true => serde_json::from_str(json.get()).map(numbered).map_err(|_| "must be a list, like [\"Ann\", 5]"),
            false => serde_json::from_str::<BTreeMap<_, _>>(json.get())
                .map(Vec::from_iter)
                .map_err(|_| "must be an object, like {\"name\": \"Ann\"}"),
        };
        as_texts(FIELD, members.map_err(|reason| Invalid::new(FIELD, reason))?).map(Some)
    }

    fn params_in_data(&self, message: &Message<'_>) -> Result<Vec<(String, String)>, Invalid> {
        let mut members = message.data_members()?;
        if !self.provider.is_numbered {
            return as_texts("data", members);
        }
        let in_order: Vec<_> = (1..).map_while(|number: usize| members.remove_entry(&number.to_string())).collect();
        match members.keys().find(|name| name.parse::<usize>().is_ok()) {
            Some(name) => Err(Invalid::new("data", format!("has {}, but no \"{}\"", quoted(name), in_order.len() + 1))),
            None => as_texts("data", in_order),
        }
    }
}

impl Sms<'_> {
    /// What it means that the provider calls the number malformed. A mainland template gets that answer for every
    /// number abroad, and contacts must not lose their numbers to such a mistake.
    pub fn number_fault(&self) -> Fault {
        if self.to.starts_with("+86") { Fault::DeadNumber } else { Fault::BadNumber }
    }

    /// What it means that the provider has no such approved template.
    pub fn template_fault(&self) -> Fault {
        if self.is_channels_template { Fault::Account } else { Fault::Message }
    }

    /// What it means that the provider refuses the signature. That is the channel's, unless a parameter reads as one.
    pub fn signature_fault(&self) -> Fault {
        if self.params.iter().any(|(_, value)| has_brackets(value)) { Fault::Message } else { Fault::Account }
    }
}

/// These brackets mark the signature in the text of an SMS.
fn has_brackets(text: &str) -> bool {
    text.contains(['【', '】'])
}

fn numbered<T>(items: Vec<T>) -> Vec<(String, T)> {
    items.into_iter().zip(1usize..).map(|(item, number)| (number.to_string(), item)).collect()
}

/// The providers take only texts, so a number becomes the text that it was written as.
fn as_texts(
    field: &str,
    members: impl IntoIterator<Item = (String, Box<RawValue>)>,
) -> Result<Vec<(String, String)>, Invalid> {
    let as_text = |(name, value): (String, Box<RawValue>)| match serde_json::from_str(value.get()) {
        Ok(text) => Ok((name, text)),
        Err(_) if value.get().starts_with(|c: char| c == '-' || c.is_ascii_digit()) => Ok((name, value.get().into())),
        Err(_) => Err(Invalid::new(field, format!("the parameter {} must be a text or a number", quoted(&name)))),
    };
    members.into_iter().map(as_text).collect()
}
