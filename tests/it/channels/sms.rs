//! The SMS channels, against stand-ins that hold a request to its provider's documented rules.

use std::{
    collections::{BTreeMap, HashSet},
    io::Write,
    process::{Command, Stdio},
    time::Duration,
};

use parking_lot::Mutex;
use punctual_channels::{
    Advice::{self, Permanent, Retry, SenderRefused, Throttled},
    Channels, Message, Settings,
};
use punctual_shared::domain::{Moment, Outcome};
use serde_json::{Value, json};
use testbed::{Answer, Arrival, Receiver};

use super::{direct::Direct, documented, epoch_seconds, form_field, launch, openssl, refused, sent};

const AWKWARD: &str = "a&To=1 \"b\", \\ <c> {{ id }}\n站 100%+*~'";
const ACCOUNT: &str = "AC0123456789abcdef0123456789abcdef";
const TWILIO: &str = "kind = 'twilio'\naccount_sid = 'AC0123456789abcdef0123456789abcdef'\nauth_token = 'S3CRET'\n\
                      from = '+14155550100'";
const ALIYUN: &str = "kind = 'aliyun_sms'\naccess_key_id = 'LTAI0123456789'\naccess_key_secret = 'S3CRET'\n\
                      sign_name = '青禾诊所'\ntemplate_code = 'SMS_123456789'";
const TENCENT: &str = "kind = 'tencent_sms'\nsecret_id = 'AKID0123456789'\nsecret_key = 'S3CRET'\n\
                       sdk_app_id = '1400006666'\nsign_name = '青禾诊所'\ntemplate_id = '1234567'";
const MOBILE: &str = "+8613800138000";

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// SHA-256 in hexadecimal by the `openssl` command, or an HMAC if there is a key, which is in hexadecimal too.
fn sha256(key: Option<&str>, text: &str) -> String {
    let mut command = Command::new("openssl");
    command.args(["dgst", "-sha256", "-binary"]);
    command.args(
        key.into_iter().flat_map(|key| ["-mac".into(), "HMAC".into(), "-macopt".into(), format!("hexkey:{key}")]),
    );
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    hex(&child.wait_with_output().unwrap().stdout)
}

/// The lines and the names of the headers that `Authorization` lists, as both Chinese providers sign them.
fn signed_headers(request: &Arrival) -> (String, &str) {
    let listed = request.header("authorization").unwrap().split_once("SignedHeaders=").unwrap().1;
    let names = listed.split_once(',').unwrap().0;
    (names.split(';').map(|name| format!("{name}:{}\n", request.header(name).unwrap())).collect(), names)
}

fn twilio_refusal(status: u16, code: u32) -> Answer {
    Answer::status(status).json(json!({"code": code, "message": "Refused", "status": status}))
}

fn twilio(request: &Arrival) -> Answer {
    let field = |name| form_field(&request.text(), name);
    let logins = [format!("{ACCOUNT}:S3CRET"), format!("{}:S3CRET", ACCOUNT.replace("AC", "SK"))];
    let is_login = |login: &String| {
        request.header("authorization") == Some(&format!("Basic {}", openssl::base64(login.as_bytes())))
    };
    let is_validity = |seconds: String| seconds.parse().is_ok_and(|seconds: u32| (1..=36_000).contains(&seconds));
    match () {
        _ if !logins.iter().any(is_login) => twilio_refusal(401, 20_003),
        _ if request.path != format!("/2010-04-01/Accounts/{ACCOUNT}/Messages.json") => twilio_refusal(404, 20_404),
        _ if request.header("content-type") != Some("application/x-www-form-urlencoded") => twilio_refusal(400, 21_604),
        _ if field("From").or(field("MessagingServiceSid")).is_none() => twilio_refusal(400, 21_603),
        _ if !field("To").is_some_and(|to| to.starts_with('+')) => twilio_refusal(400, 21_211),
        _ if !field("Body").is_some_and(|it| (1..=1600).contains(&it.chars().count())) => twilio_refusal(400, 21_617),
        _ if !field("ValidityPeriod").is_none_or(is_validity) => twilio_refusal(400, 20_001),
        _ => Answer::status(201).json(json!({"sid": "SM01", "status": "queued", "error_code": null})),
    }
}

fn aliyun_refusal(status: u16, code: &str) -> Answer {
    Answer::status(status).json(json!({"Code": code, "Message": "Refused", "RequestId": "1"}))
}

/// The query is decoded and encoded again, as the provider does before it checks the signature.
fn aliyun_authorization(request: &Arrival) -> String {
    let encoded = |text: &str| -> String {
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte);
        text.bytes().map(|byte| if plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
    };
    let url = reqwest::Url::parse(&format!("query:?{}", request.query)).unwrap();
    let sorted: BTreeMap<_, _> = url.query_pairs().collect();
    let query = Vec::from_iter(sorted.iter().map(|(name, value)| format!("{name}={}", encoded(value)))).join("&");
    let mut required: Vec<_> = request.headers.keys().map(|name| name.as_str()).collect();
    required.retain(|name| name.starts_with("x-acs-") || ["host", "content-type"].contains(name));
    required.sort();
    let ((lines, _), names) = (signed_headers(request), required.join(";"));
    let canonical = format!("{}\n/\n{query}\n{lines}\n{names}\n{}", request.method, sha256(None, &request.text()));
    let signature = sha256(Some(&hex(b"S3CRET")), &format!("ACS3-HMAC-SHA256\n{}", sha256(None, &canonical)));
    format!("ACS3-HMAC-SHA256 Credential=LTAI0123456789,SignedHeaders={names},Signature={signature}")
}

async fn aliyun() -> Receiver {
    let nonces = Mutex::new(HashSet::new());
    Receiver::answering(move |request| {
        let (header, field) =
            (|name| request.header(name).unwrap(), |name| request.parameter(name).unwrap_or_default());
        let time = jiff::civil::DateTime::strptime("%Y-%m-%dT%H:%M:%SZ", header("x-acs-date")).unwrap();
        let age = epoch_seconds() - time.in_tz("UTC").unwrap().timestamp().as_second();
        let are_texts = |json: String| serde_json::from_str::<BTreeMap<String, String>>(&json).is_ok();
        match () {
            _ if request.header("content-length").is_none() => Answer::status(411),
            _ if header("authorization") != aliyun_authorization(request) => {
                aliyun_refusal(400, "SignatureDoesNotMatch")
            }
            _ if age.abs() > 900 => aliyun_refusal(400, "InvalidTimeStamp.Expired"),
            _ if !nonces.lock().insert(header("x-acs-signature-nonce").to_owned()) => {
                aliyun_refusal(400, "SignatureNonceUsed")
            }
            _ if [header("x-acs-action"), header("x-acs-version")] != ["SendSms", "2017-05-25"] => {
                aliyun_refusal(404, "InvalidAction.NotFound")
            }
            _ if field("SignName") != "青禾诊所" => aliyun_refusal(200, "isv.SMS_SIGNATURE_ILLEGAL"),
            _ if !field("TemplateCode").starts_with("SMS_") => aliyun_refusal(200, "isv.SMS_TEMPLATE_ILLEGAL"),
            _ if field("PhoneNumbers").starts_with('+') => aliyun_refusal(200, "isv.MOBILE_NUMBER_ILLEGAL"),
            _ if !request.parameter("TemplateParam").is_none_or(are_texts) => {
                aliyun_refusal(200, "isv.INVALID_JSON_PARAM")
            }
            _ => Answer::ok().json(json!({"Code": "OK", "Message": "OK", "BizId": "9006^0", "RequestId": "1"})),
        }
    })
    .await
}

fn tencent_refusal(code: &str) -> Answer {
    Answer::ok().json(json!({"Response": {"Error": {"Code": code, "Message": "Refused"}, "RequestId": "1"}}))
}

fn tencent_status(code: &str) -> Answer {
    let serial = if code == "Ok" { "5000:1045" } else { "" };
    Answer::ok().json(json!({"Response": {"SendStatusSet": [{"SerialNo": serial, "Code": code, "Message": "Words"}]}}))
}

fn tencent(request: &Arrival) -> Answer {
    let (header, body) = (|name| request.header(name).unwrap(), request.json());
    let time: i64 = header("x-tc-timestamp").parse().unwrap();
    let scope = format!("{}/sms/tc3_request", &jiff::Timestamp::from_second(time).unwrap().to_string()[..10]);
    let key = scope.split('/').fold(hex(b"TC3S3CRET"), |key, part| sha256(Some(&key), part));
    let (lines, names) = signed_headers(request);
    let canonical = format!("{}\n/\n\n{lines}\n{names}\n{}", request.method, sha256(None, &request.text()));
    let signature = sha256(Some(&key), &format!("TC3-HMAC-SHA256\n{time}\n{scope}\n{}", sha256(None, &canonical)));
    let authorization =
        format!("TC3-HMAC-SHA256 Credential=AKID0123456789/{scope}, SignedHeaders={names}, Signature={signature}");
    let are_texts = |list: &Value| list.as_array().is_some_and(|items| items.iter().all(Value::is_string));
    let is_mainland = body["PhoneNumberSet"][0].as_str().is_some_and(|to| to.starts_with("+86"));
    match () {
        _ if header("authorization") != authorization => tencent_refusal("AuthFailure.SignatureFailure"),
        _ if (epoch_seconds() - time).abs() > 300 => tencent_refusal("AuthFailure.SignatureExpire"),
        _ if ["x-tc-action", "x-tc-version", "x-tc-region"].map(header)
            != ["SendSms", "2021-01-11", "ap-guangzhou"] =>
        {
            tencent_refusal("InvalidAction")
        }
        _ if !are_texts(&body["TemplateParamSet"]) || !body["TemplateId"].is_string() => {
            tencent_refusal("InvalidParameter")
        }
        _ if body["SmsSdkAppId"] != "1400006666" => tencent_refusal("InvalidParameterValue.SdkAppIdNotExist"),
        _ if is_mainland && body["SignName"] != "青禾诊所" => {
            tencent_status("FailedOperation.SignatureIncorrectOrUnapproved")
        }
        _ => tencent_status("Ok"),
    }
}

fn direct(keys: &str, provider: &Receiver, to: &str) -> Direct {
    Direct::new(&format!("{keys}\nendpoint = '{}'", provider.url("")), Some(to))
}

fn last(provider: &Receiver) -> std::sync::Arc<Arrival> {
    provider.arrivals().pop().unwrap()
}

fn aliyun_params(request: &Arrival) -> Value {
    request.parameter("TemplateParam").map_or(Value::Null, |json| json.parse().unwrap())
}

#[tokio::test]
async fn the_channels_of_the_manual_send_and_keep_the_providers_ids() {
    let providers = [Receiver::answering(twilio).await, aliyun().await, Receiver::answering(tencent).await];
    let tables = ["sms", "aliyun", "tencent"].into_iter().zip(&providers);
    let config: String =
        tables.map(|(name, it)| format!("{}endpoint = '{}'\n", documented(name), it.url(""))).collect();
    let variables = ["TWILIO_AUTH_TOKEN", "ALIYUN_ACCESS_KEY_SECRET", "TENCENT_SECRET_KEY"];
    let launch = variables.into_iter().fold(launch(&config).await, |launch, name| launch.env(name, "S3CRET"));
    let (punctual, [twilio, aliyun, tencent]) = (launch.start().await, &providers);

    let sms = json!({"channel": "sms", "to": "+14155550123", "title": "Hi", "content": AWKWARD});
    assert_eq!(sent(&punctual, sms).await["providerId"], "SM01");
    let fields = ["To", "Body", "ValidityPeriod"].map(|name| form_field(&last(twilio).text(), name));
    assert_eq!(fields, [Some("+14155550123".into()), Some(format!("Hi\n{AWKWARD}")), None]);

    let sms = |channel| json!({"channel": channel, "to": "13800138000", "content": AWKWARD, "data": {"name": "王芳"}});
    let row = sent(&punctual, sms("aliyun")).await;
    assert_eq!((&row["providerId"], &row["id"]), (&json!("9006^0"), &json!(last(aliyun).parameter("OutId"))));
    assert_eq!(aliyun_params(&last(aliyun)), json!({"name": "王芳", "service": AWKWARD}));
    assert_eq!(last(aliyun).parameter("PhoneNumbers").unwrap(), "8613800138000");

    assert_eq!(sent(&punctual, sms("tencent")).await["providerId"], "5000:1045");
    let body = last(tencent).json();
    assert_eq!((&body["PhoneNumberSet"], &body["TemplateParamSet"]), (&json!([MOBILE]), &json!(["王芳", AWKWARD])));

    // Another template takes its parameters from `data`, and an option goes before both.
    let with = |channel, options: Value| {
        let mut request = sms(channel);
        request["options"] = options;
        request
    };
    sent(&punctual, with("aliyun", json!({"templateCode": "SMS_2"}))).await;
    assert_eq!(last(aliyun).parameter("TemplateCode").unwrap(), "SMS_2");
    assert_eq!(aliyun_params(&last(aliyun)), json!({"name": "王芳"}));
    sent(&punctual, with("aliyun", json!({"params": {"code": 1234}}))).await;
    assert_eq!(aliyun_params(&last(aliyun)), json!({"code": "1234"}));
    sent(&punctual, with("tencent", json!({"templateId": "2", "params": ["a", 5]}))).await;
    let body = last(tencent).json();
    assert_eq!((&body["TemplateId"], &body["TemplateParamSet"]), (&json!("2"), &json!(["a", "5"])));
    refused(&punctual, json!({"channel": "tencent", "to": MOBILE, "content": "x"}), "lacks `").await;
}

#[tokio::test]
async fn twilio_is_told_how_long_a_message_is_valid_and_takes_an_api_key_and_a_service() {
    let provider = Receiver::answering(twilio).await;
    let [key, service] = ["SK", "MG"].map(|prefix| ACCOUNT.replace("AC", prefix));
    let keys = format!(
        "kind = 'twilio'\naccount_sid = '{ACCOUNT}'\napi_key = '{key}'\napi_secret = 'S3CRET'\n\
         messaging_service_sid = '{service}'"
    );
    let mut direct = direct(&keys, &provider, "+14155550123");
    for (left, expected) in [(0, 1..=1), (100_000, 36_000..=36_000), (600, 500..=600)] {
        direct.notification.expire_time = Some(Moment::system_now() + Duration::from_secs(left));
        direct.send().await.unwrap();
        let validity: u32 = form_field(&last(&provider).text(), "ValidityPeriod").unwrap().parse().unwrap();
        assert!(expected.contains(&validity), "{validity} for {left}");
    }
    // A queue that is too long for one short validity holds up no other message.
    direct.reads(&provider, twilio_refusal(429, 21_611), "twilio_21611", Retry).await;
}

#[tokio::test]
async fn data_fills_a_template_with_its_numbers_as_they_were_written() {
    let (aliyun, tencent) = (aliyun().await, Receiver::answering(tencent).await);
    let mut abroad = direct(&format!("{ALIYUN}\ninternational = true"), &aliyun, "+85251234567");
    abroad.send().await.unwrap();
    assert_eq!(aliyun_params(&last(&aliyun)), Value::Null);
    assert_eq!(last(&aliyun).parameter("PhoneNumbers").unwrap(), "85251234567");
    abroad.notification.data = Some(r#"{"price": 19.90, "order": 12345678901234567890123}"#.into());
    abroad.send().await.unwrap();
    assert_eq!(aliyun_params(&last(&aliyun)), json!({"price": "19.90", "order": "12345678901234567890123"}));

    let mut direct = direct(TENCENT, &tencent, MOBILE);
    let members: String = (1..=10).map(|number| format!(r#""{number}": {number}.0, "#)).collect();
    direct.notification.data = Some(format!(r#"{{{members} "other": [true]}}"#));
    direct.send().await.unwrap();
    assert_eq!(last(&tencent).json()["TemplateParamSet"], Value::from_iter((1..=10).map(|it| format!("{it}.0"))));
}

#[tokio::test]
async fn a_wrong_secret_refuses_the_sender() {
    let providers = [Receiver::answering(twilio).await, aliyun().await, Receiver::answering(tencent).await];
    for (keys, provider) in [TWILIO, ALIYUN, TENCENT].into_iter().zip(&providers) {
        let direct = direct(&keys.replace("S3CRET", "WRONG-secret"), provider, MOBILE);
        direct.fails("login_refused", SenderRefused).await;
        provider.answer_with(|request| Answer::status(400).body(format!("WRONG-secret {:?}", request.headers)));
        let message = direct.fails("http_400", Permanent).await.failure.message;
        assert!(!message.contains("WRONG") && !message.contains("Basic Q"), "{message}");
    }
}

/// An answer, and the code, the advice and the seconds of pause that it must be read as.
type Reading<'a> = (Answer, &'a str, Advice, Option<u64>);

async fn expect_readings(keys: &str, readings: Vec<Reading<'_>>, after_which_it_may_have_gone: (Answer, &str)) {
    let provider = Receiver::start().await;
    let direct = direct(keys, &provider, MOBILE);
    for (answer, code, advice, pause) in readings {
        let error = direct.reads(&provider, answer, code, advice).await;
        assert_eq!(
            (error.retry_after, error.failure.outcome),
            (pause.map(Duration::from_secs), Outcome::Refused),
            "{code}"
        );
    }
    for (answer, code) in [after_which_it_may_have_gone, (Answer::ok().body("<html>"), "bad_answer")] {
        assert_eq!(direct.reads(&provider, answer, code, Retry).await.failure.outcome, Outcome::Unknown);
    }
}

#[tokio::test]
async fn twilios_refusals_are_of_a_message_a_number_or_the_sender() {
    let failed = Answer::status(201).json(json!({"sid": "SM01", "status": "failed", "error_code": 30_007}));
    let readings = vec![
        (twilio_refusal(400, 21_408), "twilio_21408", Permanent, None),
        (failed, "twilio_30007", Permanent, None),
        (twilio_refusal(400, 21_610), "dead_token", Permanent, None),
        (twilio_refusal(400, 21_606), "twilio_21606", Retry, None),
        (twilio_refusal(429, 20_429).header("retry-after", "2"), "twilio_20429", Throttled, Some(2)),
        (twilio_refusal(429, 21_611), "twilio_21611", Throttled, None),
        (twilio_refusal(429, 63_038), "twilio_63038", SenderRefused, None),
        (twilio_refusal(400, 21_660), "twilio_21660", SenderRefused, None),
        (Answer::status(401), "login_refused", SenderRefused, None),
    ];
    expect_readings(TWILIO, readings, (twilio_refusal(500, 20_500), "twilio_20500")).await;
}

#[tokio::test]
async fn aliyuns_refusals_are_of_a_message_a_number_or_the_sender() {
    let no = |code| aliyun_refusal(200, code);
    let hourly = Answer::ok().json(json!({"Code": "isv.BUSINESS_LIMIT_CONTROL", "Message": "触发小时级流控Permits:5"}));
    let readings = vec![
        (no("isv.SMS_TEMPLATE_ILLEGAL"), "aliyun_isv.SMS_TEMPLATE_ILLEGAL", SenderRefused, None),
        (no("isv.SMS_SIGNATURE_SCENE_ILLEGAL"), "aliyun_isv.SMS_SIGNATURE_SCENE_ILLEGAL", Permanent, None),
        (no("isv.MOBILE_NUMBER_ILLEGAL"), "dead_token", Permanent, None),
        (no("isv.BUSINESS_LIMIT_CONTROL"), "aliyun_isv.BUSINESS_LIMIT_CONTROL", Retry, Some(60)),
        (hourly, "aliyun_isv.BUSINESS_LIMIT_CONTROL", Retry, Some(3600)),
        (aliyun_refusal(400, "Throttling.User"), "aliyun_Throttling.User", Throttled, None),
        (no("isv.AMOUNT_NOT_ENOUGH"), "aliyun_isv.AMOUNT_NOT_ENOUGH", SenderRefused, None),
        (no("isv.DAY_LIMIT_CONTROL"), "aliyun_isv.DAY_LIMIT_CONTROL", SenderRefused, None),
        (no("isv.SMS_SIGNATURE_ILLEGAL"), "aliyun_isv.SMS_SIGNATURE_ILLEGAL", SenderRefused, None),
        (aliyun_refusal(404, "InvalidAccessKeyId.NotFound"), "login_refused", SenderRefused, None),
    ];
    expect_readings(ALIYUN, readings, (no("isp.SYSTEM_ERROR"), "aliyun_isp.SYSTEM_ERROR")).await;
}

#[tokio::test]
async fn tencents_refusals_are_of_a_message_a_number_or_the_sender() {
    let codes = [
        ("FailedOperation.TemplateIncorrectOrUnapproved", Permanent, None),
        ("UnauthorizedOperation.IndividualUserMarketingSmsPermissionDeny", Permanent, None),
        ("LimitExceeded.PhoneNumberThirtySecondLimit", Retry, Some(30)),
        ("LimitExceeded.PhoneNumberDailyLimit", Retry, Some(3600)),
        ("LimitExceeded.AppCountryOrRegionDailyLimit", Retry, Some(3600)),
        ("RequestLimitExceeded", Throttled, None),
        ("LimitExceeded.AppDailyLimit", SenderRefused, None),
        ("FailedOperation.InsufficientBalanceInSmsPackage", SenderRefused, None),
        ("UnauthorizedOperation.SerivceSuspendDueToArrears", SenderRefused, None),
    ]
    .map(|(code, advice, pause)| (code, format!("tencent_{code}"), advice, pause));
    let mut readings = vec![(tencent_status("FailedOperation.PhoneNumberInBlacklist"), "dead_token", Permanent, None)];
    for (code, name, advice, pause) in &codes {
        readings.extend([tencent_status(code), tencent_refusal(code)].map(|it| (it, name.as_str(), *advice, *pause)));
    }
    expect_readings(TENCENT, readings, (tencent_status("InternalError.Timeout"), "tencent_InternalError.Timeout"))
        .await;
}

#[tokio::test]
async fn a_text_cannot_pause_a_channel_and_wrong_settings_cost_no_contact_its_number() {
    let provider = Receiver::start().await;
    let mut direct = direct(&format!("{ALIYUN}\ninternational = true"), &provider, "+85251234567");
    direct.reads(&provider, aliyun_refusal(200, "isv.MOBILE_NUMBER_ILLEGAL"), "bad_token", Permanent).await;
    direct.notification.data = Some(r#"{"name": "【别家】"}"#.into());
    direct
        .reads(&provider, aliyun_refusal(200, "isv.SMS_SIGN_ILLEGAL"), "aliyun_isv.SMS_SIGN_ILLEGAL", Permanent)
        .await;
}

#[test]
fn a_message_that_cannot_be_sent_is_refused_at_submission() {
    let long = json!({"a": "站".repeat(1000)}).to_string();
    let (abroad, untemplated) = (format!("{ALIYUN}\ninternational = true"), ALIYUN.replace("template_code", "#"));
    let title = "站".repeat(1599);
    let message = |to, data, options| Message { to: Some(to), data, options, ..Message::default() };
    for (keys, message, field, cause) in [
        (TWILIO, message("415 555 0123", None, None), "to", "E.164"),
        (TWILIO, Message { title: Some(&title), ..message(MOBILE, None, None) }, "content", "1601 characters"),
        (ALIYUN, message("+14155550123", None, None), "to", "in mainland China"),
        (ALIYUN, message("13800138000,13800138001", None, None), "to", "in mainland China"),
        (&abroad, message(MOBILE, None, None), "to", "outside mainland China"),
        (&untemplated, message(MOBILE, None, None), "options.templateCode", "is required"),
        (ALIYUN, message(MOBILE, None, Some(r#"{"templateCode": ""}"#)), "options.templateCode", "approved"),
        (ALIYUN, message(MOBILE, None, Some(r#"{"params": ["a"]}"#)), "options.params", "an object"),
        (ALIYUN, message(MOBILE, Some(r#"{"a": {}}"#), None), "data", "a text or a number"),
        (ALIYUN, message(MOBILE, Some(&long), None), "content", "1001 characters"),
        (TENCENT, message(MOBILE, None, Some(r#"{"templateCode": "1"}"#)), "options", "templateId"),
        (TENCENT, message(MOBILE, None, Some(r#"{"params": {"a": 1}}"#)), "options.params", "a list"),
        (TENCENT, message(MOBILE, Some(r#"{"1": "a", "3": "c"}"#), None), "data", "no \"2\""),
        (TENCENT, Message { contact: Some("ann"), data: Some(r#"{"1": []}"#), ..Message::default() }, "data", "a text"),
    ] {
        let message = Message { channel: Some("test"), content: "x", ..message };
        let invalid = Direct::new(keys, None).channels.of_operator().route(&message).expect_err(cause);
        assert!(invalid.field == field && invalid.reason.contains(cause), "{invalid}");
    }
}

#[test]
fn wrong_settings_stop_the_start_and_only_secrets_are_hidden() {
    for (keys, cause) in [
        (TWILIO.replace(ACCOUNT, "AC1/../x"), "32 hexadecimal digits"),
        (TWILIO.replace("auth_token", "api_secret"), "either `auth_token`"),
        (TWILIO.replace("from", "#"), "`from` is missing"),
        (ALIYUN.replace("青禾诊所", "【青禾诊所】"), "without 【"),
        (format!("{ALIYUN}\nparams.a = '{{{{ nme }}}}'"), "unknown variable"),
        (TENCENT.replace("sign_name", "#"), "`sign_name` is missing"),
    ] {
        let settings = Settings { channels: format!("[test]\n{keys}").parse().unwrap(), ..Settings::default() };
        let error = format!("{:#}", Channels::new(settings).err().expect(cause));
        assert!(error.contains(cause) && !error.contains("S3CRET"), "{error}");
    }
    for (keys, secret) in [(TWILIO, "auth_token"), (ALIYUN, "access_key_secret"), (TENCENT, "secret_key")] {
        assert_eq!(Vec::from_iter(punctual_channels::split_secrets(keys.parse().unwrap()).1.keys()), [secret]);
    }
}
