//! An SMS through Tencent Cloud's `SendSms`, signed with TC3-HMAC-SHA256.

use std::time::Duration;

use anyhow::ensure;
use async_trait::async_trait;
use http::{
    HeaderValue,
    header::{AUTHORIZATION, HOST},
};
use jiff::Timestamp;
use punctual_shared::domain::{DestinationId, Invalid, NotificationId};
use serde_json::json;
use url::{Position, Url};

use super::Kind;
use crate::{
    Message, Outgoing, Receipt, SendError,
    channel::Channel,
    config::Config,
    net::{self, Client, Network, Reply},
    sms::{ApprovedTemplate, Fault, Provider, Sms, sha256},
};

const KEYS: &[&str] = &[
    "secret_key",
    "secret_id",
    "sdk_app_id",
    "region",
    "sign_name",
    "sender_id",
    "template_id",
    "params",
    "international",
    "endpoint",
];
/// All but `secret_key`.
const PUBLIC_KEYS: &[&str] = KEYS.split_at(1).1;
pub(super) const KIND: Kind =
    Kind::new("tencent_sms", KEYS, build).public(PUBLIC_KEYS).options(&["templateId", "params"]);

const PROVIDER: Provider = Provider { template_key: "template_id", template_option: "templateId", is_numbered: true };
const ALGORITHM: &str = "TC3-HMAC-SHA256";
const CONTENT_TYPE: &str = "application/json; charset=utf-8";

struct Tencent {
    url: Url,
    key: ApiKey,
    app_id: String,
    region: String,
    sender_id: Option<String>,
    template: ApprovedTemplate,
    client: Client,
}

struct ApiKey {
    id: String,
    secret: String,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let id = config.required(Config::text, "secret_id", "\"AKID…\"")?;
    let secret = config.required(Config::secret, "secret_key", "{ env = \"TENCENT_SECRET_KEY\" }")?;
    let region = config.text("region")?.unwrap_or("ap-guangzhou".into());
    for (key, text) in [("secret_id", &id), ("region", &region)] {
        ensure!(text.bytes().all(|b| b.is_ascii_graphic()), "`{key}` may have only ASCII, and no spaces");
    }
    Ok(Box::new(Tencent {
        url: config.endpoint("https://sms.tencentcloudapi.com", "")?,
        key: ApiKey { id, secret },
        app_id: config.required(Config::text, "sdk_app_id", "\"1400006666\"")?,
        region,
        sender_id: config.text("sender_id")?,
        template: ApprovedTemplate::new(config, &PROVIDER)?,
        client: network.trusted(),
    }))
}

impl ApiKey {
    /// The value of `Authorization` for a POST of `body`.
    fn sign(&self, service: &str, host: &str, epoch_seconds: i64, body: &str) -> String {
        const NAMES: &str = "content-type;host";
        let date = Timestamp::from_second(epoch_seconds).unwrap_or_default().strftime("%Y-%m-%d").to_string();
        let scope = format!("{date}/{service}/tc3_request");
        let headers = format!("content-type:{CONTENT_TYPE}\nhost:{host}\n");
        let request_hash = sha256::hex_digest(&format!("POST\n/\n\n{headers}\n{NAMES}\n{}", sha256::hex_digest(body)));
        let of_day = sha256::hmac(format!("TC3{}", self.secret), &date);
        let key = sha256::hmac(sha256::hmac(of_day, service), "tc3_request");
        let signature =
            sha256::hex(sha256::hmac(key, &format!("{ALGORITHM}\n{epoch_seconds}\n{scope}\n{request_hash}")));
        format!("{ALGORITHM} Credential={}/{scope}, SignedHeaders={NAMES}, Signature={signature}", self.id)
    }
}

impl Tencent {
    fn request(&self, sms: &Sms<'_>, outgoing: &Outgoing<'_>) -> Result<net::Request, SendError> {
        let mut body = json!({
            "PhoneNumberSet": [sms.to],
            "SmsSdkAppId": self.app_id,
            "TemplateId": sms.template,
            "TemplateParamSet": Vec::from_iter(sms.params.iter().map(|(_, value)| value)),
            "SessionContext": outgoing.notification.id.to_string(),
        });
        for (name, value) in [("SignName", sms.sign_name), ("SenderId", self.sender_id.as_deref())] {
            if let Some(value) = value {
                body[name] = value.into();
            }
        }
        let (body, now) = (body.to_string(), outgoing.epoch_seconds());
        let host = &self.url[Position::BeforeHost..Position::AfterPort];
        let authorization = self.key.sign("sms", host, now, &body);

        let mut request = net::post(&self.url, HeaderValue::from_static(CONTENT_TYPE), body)?;
        let headers = request.headers_mut();
        headers.insert(HOST, net::header(host)?);
        headers.insert(AUTHORIZATION, net::header(&authorization)?);
        headers.insert("x-tc-action", HeaderValue::from_static("SendSms"));
        headers.insert("x-tc-version", HeaderValue::from_static("2021-01-11"));
        headers.insert("x-tc-region", net::header(&self.region)?);
        headers.insert("x-tc-timestamp", now.into());
        Ok(request)
    }
}

/// Tencent refuses inside a 200, either the whole request or one number of it.
fn verdict(reply: &Reply, sms: &Sms<'_>) -> Result<Receipt, SendError> {
    let response = &reply.json()["Response"];
    let status = if response["Error"].is_object() { &response["Error"] } else { &response["SendStatusSet"][0] };
    match status["Code"].as_str() {
        Some("Ok") if reply.status.is_success() => Ok(Receipt::with_id(status["SerialNo"].as_str())),
        None if reply.status.is_success() => Err(reply.unreadable()),
        Some("Ok") | None => Err(reply.error()),
        Some(code) => Err(fault(code, sms).error(reply, "tencent", code, status["Message"].as_str())),
    }
}

fn fault(code: &str, sms: &Sms<'_>) -> Fault {
    match code.split_once('.').unwrap_or((code, "")) {
        ("AuthFailure", _) => Fault::Login,
        ("FailedOperation", "InsufficientBalanceInSmsPackage")
        | ("InternalError", "RequestTimeException")
        | ("InvalidParameter", "AppidAndBizId")
        | ("InvalidParameterValue", "SdkAppIdNotExist")
        | ("IpInBlacklist" | "IpNotInWhitelist" | "UnsupportedRegion", _)
        | ("LimitExceeded", "AppDailyLimit" | "AppGlobalDailyLimit" | "AppMainlandChinaDailyLimit" | "DailyLimit") => {
            Fault::Account
        }
        // The rest of this family can come of one template, such as a marketing one. Tencent has both spellings.
        (
            "UnauthorizedOperation",
            "RequestIpNotInWhitelist"
            | "SdkAppIdIsDisabled"
            | "SerivceSuspendDueToArrears"
            | "ServiceSuspendDueToArrears"
            | "SmsSdkAppIdVerifyFail",
        ) => Fault::Account,
        ("FailedOperation", "SignatureIncorrectOrUnapproved") => sms.signature_fault(),
        ("FailedOperation", "TemplateUnapprovedOrNotExist") => sms.template_fault(),
        ("FailedOperation", "PhoneNumberInBlacklist" | "PhoneNumberOnBlacklist") => Fault::DeadNumber,
        ("InvalidParameterValue", "IncorrectPhoneNumber") | ("FailedOperation", "PhoneNumberParseFail") => {
            sms.number_fault()
        }
        ("LimitExceeded", "PhoneNumberThirtySecondLimit") => Fault::Wait(Duration::from_secs(30)),
        ("LimitExceeded", "DeliveryFrequencyLimit" | "GlobalSmsSendingRateLimit") => {
            Fault::Wait(Duration::from_mins(1))
        }
        ("LimitExceeded", "AppCountryOrRegionInBlacklist") => Fault::Message,
        // The other limits are those of one number or country, for an hour or a day. Marketing waits for the morning.
        ("LimitExceeded", _) | ("FailedOperation", "MarketingSendTimeConstraint") => {
            Fault::Wait(Duration::from_hours(1))
        }
        ("RequestLimitExceeded", _) => Fault::TooFast,
        ("ServiceUnavailable", _) | ("UnauthorizedOperation", "RequestPermissionDeny") => Fault::Passing,
        ("InternalError", _) => Fault::Provider,
        _ => Fault::Unlisted,
    }
}

#[async_trait]
impl Channel for Tencent {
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

    /// The values are those of the worked example in Tencent Cloud's description of signature v3, apart from the key's
    /// id, which is not signed. At that moment it is already the next day in China.
    #[test]
    fn the_signature_is_that_of_the_published_example() {
        let key = ApiKey { id: "id".into(), secret: "Gu5t9xGARNpq86cd98joQYCN3EXAMPLE".into() };
        let body = r#"{"Limit": 1, "Filters": [{"Values": ["\u672a\u547d\u540d"], "Name": "instance-name"}]}"#;
        assert_eq!(
            key.sign("cvm", "cvm.tencentcloudapi.com", 1_551_113_065, body),
            "TC3-HMAC-SHA256 Credential=id/2019-02-25/cvm/tc3_request, SignedHeaders=content-type;host, \
             Signature=72e494ea809ad7a8c8f7a4507b9bddcbaa8e581f516e8da2f66e2c5a96525168"
        );
    }
}
