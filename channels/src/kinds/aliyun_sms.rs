//! An SMS through Aliyun's `SendSms`, signed with ACS3-HMAC-SHA256.

use std::{collections::BTreeMap, time::Duration};

use anyhow::ensure;
use async_trait::async_trait;
use http::{
    HeaderValue,
    header::{AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE},
};
use jiff::Timestamp;
use punctual_shared::domain::{DestinationId, Invalid, NotificationId};
use serde_json::json;
use url::{Position, Url};
use uuid::Uuid;

use super::Kind;
use crate::{
    Message, Outgoing, Receipt, SendError,
    channel::Channel,
    config::Config,
    net::{self, Client, Network, Reply},
    sms::{ApprovedTemplate, Fault, Provider, Sms, sha256},
    template::url_encoded,
};

const KEYS: &[&str] =
    &["access_key_id", "access_key_secret", "sign_name", "template_code", "params", "international", "endpoint"];
const PUBLIC_KEYS: &[&str] = &["access_key_id", "sign_name", "template_code", "params", "international", "endpoint"];
pub(super) const KIND: Kind =
    Kind::new("aliyun_sms", KEYS, build).public(PUBLIC_KEYS).options(&["templateCode", "params"]);

const PROVIDER: Provider =
    Provider { template_key: "template_code", template_option: "templateCode", is_numbered: false };
const ALGORITHM: &str = "ACS3-HMAC-SHA256";

struct Aliyun {
    url: Url,
    key: AccessKey,
    template: ApprovedTemplate,
    client: Client,
}

struct AccessKey {
    id: String,
    secret: String,
}

/// A call whose parameters are all in the query of its URL.
struct Call<'a> {
    url: &'a Url,
    action: &'a str,
    version: &'a str,
    time: Timestamp,
    nonce: &'a str,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let id = config.required(Config::text, "access_key_id", "\"LTAI…\"")?;
    ensure!(id.bytes().all(|b| b.is_ascii_graphic()), "`access_key_id` has a character that no key's id has");
    let secret = config.required(Config::secret, "access_key_secret", "{ env = \"ALIYUN_ACCESS_KEY_SECRET\" }")?;
    // Aliyun wants a signature on a message abroad too.
    config.required(Config::text, "sign_name", "\"the approved signature\"")?;
    Ok(Box::new(Aliyun {
        url: config.endpoint("https://dysmsapi.aliyuncs.com", "")?,
        key: AccessKey { id, secret },
        template: ApprovedTemplate::new(config, &PROVIDER)?,
        client: network.trusted(),
    }))
}

/// The query as it is signed: sorted by name, with all but the unreserved characters encoded.
fn canonical_query(parameters: &BTreeMap<&str, String>) -> String {
    parameters.iter().map(|(name, value)| format!("{name}={}", url_encoded(value))).collect::<Vec<_>>().join("&")
}

impl AccessKey {
    /// The headers that are signed, and the value of `Authorization`.
    fn sign(&self, call: &Call<'_>) -> ([(&'static str, String); 6], String) {
        let body_hash = sha256::hex_digest("");
        // They are in the order of their names.
        let headers = [
            ("host", call.url[Position::BeforeHost..Position::AfterPort].to_owned()),
            ("x-acs-action", call.action.to_owned()),
            ("x-acs-content-sha256", body_hash.clone()),
            ("x-acs-date", call.time.to_string()),
            ("x-acs-signature-nonce", call.nonce.to_owned()),
            ("x-acs-version", call.version.to_owned()),
        ];
        let lines: String = headers.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();
        let names = headers.each_ref().map(|(name, _)| *name).join(";");
        let (path, query) = (call.url.path(), call.url.query().unwrap_or_default());
        let request_hash = sha256::hex_digest(&format!("POST\n{path}\n{query}\n{lines}\n{names}\n{body_hash}"));
        let signature = sha256::hex(sha256::hmac(&self.secret, &format!("{ALGORITHM}\n{request_hash}")));
        (headers, format!("{ALGORITHM} Credential={},SignedHeaders={names},Signature={signature}", self.id))
    }
}

impl Aliyun {
    fn request(&self, sms: &Sms<'_>, outgoing: &Outgoing<'_>) -> Result<net::Request, SendError> {
        let mut parameters = BTreeMap::from([
            ("OutId", outgoing.notification.id.to_string()),
            ("PhoneNumbers", sms.to.trim_start_matches('+').to_owned()),
            ("SignName", sms.sign_name.unwrap_or_default().to_owned()),
            ("TemplateCode", sms.template.clone()),
        ]);
        if !sms.params.is_empty() {
            parameters.insert("TemplateParam", json!(BTreeMap::from_iter(sms.params.clone())).to_string());
        }
        let mut url = self.url.clone();
        url.set_query(Some(&canonical_query(&parameters)));
        let (signed, authorization) = self.key.sign(&Call {
            url: &url,
            action: "SendSms",
            version: "2017-05-25",
            time: Timestamp::from_second(outgoing.epoch_seconds()).unwrap_or_default(),
            nonce: &Uuid::now_v7().simple().to_string(),
        });

        let mut request = net::post(&url, net::FORM, "")?;
        let headers = request.headers_mut();
        // There is no body, and a type would have to be signed.
        headers.remove(CONTENT_TYPE);
        headers.insert(CONTENT_LENGTH, HeaderValue::from_static("0"));
        headers.insert("accept", net::JSON);
        headers.insert(AUTHORIZATION, net::header(&authorization)?);
        for (name, value) in signed {
            headers.insert(name, net::header(&value)?);
        }
        Ok(request)
    }
}

fn verdict(reply: &Reply, sms: &Sms<'_>) -> Result<Receipt, SendError> {
    let body = reply.json();
    let words = body["Message"].as_str();
    match body["Code"].as_str() {
        Some("OK") if reply.status.is_success() => Ok(Receipt::with_id(body["BizId"].as_str())),
        None if reply.status.is_success() => Err(reply.unreadable()),
        Some("OK") | None => Err(reply.error()),
        Some(code) => Err(fault(code, words.unwrap_or_default(), sms).error(reply, "aliyun", code, words)),
    }
}

fn fault(code: &str, words: &str, sms: &Sms<'_>) -> Fault {
    let family = code.split('.').next().unwrap_or_default();
    match (family, code) {
        ("InvalidAccessKeyId" | "SignatureDoesNotMatch" | "IncompleteSignature" | "Forbidden", _)
        | (_, "isp.RAM_PERMISSION_DENY") => Fault::Login,
        ("InvalidTimeStamp", _)
        | (
            _,
            "isv.ACCOUNT_ABNORMAL"
            | "isv.ACCOUNT_NOT_EXISTS"
            | "isv.AMOUNT_NOT_ENOUGH"
            | "isv.DAY_LIMIT_CONTROL"
            | "isv.DENY_IP_RANGE"
            | "isv.MONTH_LIMIT_CONTROL"
            | "isv.OUT_OF_SERVICE"
            | "isv.PRODUCT_UNSUBSCRIBE"
            | "isv.PRODUCT_UN_SUBSCRIPT"
            | "isv.SECURITY_FROZEN_ACCOUNT",
        ) => Fault::Account,
        (_, "isv.SIGN_STATE_ILLEGAL" | "isv.SMS_SIGNATURE_ILLEGAL" | "isv.SMS_SIGN_ILLEGAL") => sms.signature_fault(),
        (_, "isv.SMS_TEMPLATE_ILLEGAL") => sms.template_fault(),
        (_, "isv.MOBILE_NUMBER_ILLEGAL") => sms.number_fault(),
        // One code stands for a number's limits per minute, hour and day, and only the words tell which it is.
        (_, "isv.BUSINESS_LIMIT_CONTROL") if words.contains(['时', '天', '日']) => {
            Fault::Wait(Duration::from_hours(1))
        }
        (_, "isv.BUSINESS_LIMIT_CONTROL") => Fault::Wait(Duration::from_mins(1)),
        ("Throttling", _) => Fault::TooFast,
        ("SignatureNonceUsed", _) => Fault::Passing,
        ("isp", _) => Fault::Provider,
        _ => Fault::Unlisted,
    }
}

#[async_trait]
impl Channel for Aliyun {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        self.template.fill(message, NotificationId::default()).map(|_| None)
    }

    fn accept_unaddressed(&self, message: &Message<'_>) -> Result<(), Invalid> {
        self.template.check_unaddressed(message)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        let sms = self.template.fill(&outgoing.message(), outgoing.notification.id)?;
        verdict(&self.client.ask(self.request(&sms, outgoing)?).await?, &sms)
    }

    async fn check(&self) -> Result<(), SendError> {
        self.client.reach(&self.url).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn authorization(origin: &str, action: &str, version: &str, parameters: &[(&str, &str)]) -> String {
        let query = canonical_query(&parameters.iter().map(|&(name, value)| (name, value.to_owned())).collect());
        let url = &format!("{origin}/?{query}").parse().unwrap();
        let (time, nonce) = ("2023-10-26T10:22:32Z".parse().unwrap(), "3156853299f313e23d1673dc12e1703d");
        let key = AccessKey { id: "YourAccessKeyId".into(), secret: "YourAccessKeySecret".into() };
        key.sign(&Call { url, action, version, time, nonce }).1
    }

    /// The values are those of the worked example in Alibaba Cloud's description of signature V3.
    #[test]
    fn the_signature_is_that_of_the_published_example() {
        let parameters =
            [("RegionId", "cn-shanghai"), ("ImageId", "win2019_1809_x64_dtc_zh-cn_40G_alibase_20230811.vhd")];
        assert_eq!(
            authorization("https://ecs.cn-shanghai.aliyuncs.com", "RunInstances", "2014-05-26", &parameters),
            "ACS3-HMAC-SHA256 Credential=YourAccessKeyId,\
             SignedHeaders=host;x-acs-action;x-acs-content-sha256;x-acs-date;x-acs-signature-nonce;x-acs-version,\
             Signature=06563a9e1b43f5dfe96b81484da74bceab24a1d853912eee15083a6f0f3283c0"
        );
    }

    /// The value is from `Utils.get_authorization` in Alibaba's Python package alibabacloud-tea-openapi 0.4.8.
    #[test]
    fn chinese_and_reserved_characters_are_signed_as_the_sdk_signs_them() {
        let parameters = [
            ("PhoneNumbers", "13800138000"),
            ("SignName", "青禾诊所"),
            ("TemplateCode", "SMS_1"),
            ("TemplateParam", r#"{"a":"b c+*~'/&=%"}"#),
        ];
        let signed = authorization("https://dysmsapi.aliyuncs.com", "SendSms", "2017-05-25", &parameters);
        assert!(signed.ends_with("=ea09bb5679a4da2fc921941e74f4ff218917be132d07f28ab5314e4146499617"), "{signed}");
    }
}
