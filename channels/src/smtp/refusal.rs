//! Says whose fault a refusal is: the mail's, a recipient's, or the sender's as a whole. No I/O.
//!
//! A refused sender stops the channel for everyone, so no caller may be able to cause that verdict. Servers quote the
//! addresses and headers that they were given, which is why words count only at the start of a reply.

use super::reply::Reply;
use crate::{Advice, SendError, error::LOGIN_REFUSED};

/// The server knows no such mailbox, or it takes no mail.
const RECIPIENT_REFUSED: &str = "recipient_refused";

/// What a reply answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// The connection itself, or EHLO.
    Greeting,
    Login,
    MailFrom,
    Recipient,
    /// DATA, or the final dot.
    Content,
}

/// `is_usual_sender` is false if the caller had a say in MAIL FROM.
pub(super) fn refusal(step: Step, reply: &Reply, is_usual_sender: bool) -> SendError {
    let (status, words) = reply.status_and_words();
    let (advice, code) = match (step, reply.code) {
        // The server is closing, or has had enough of this client.
        (_, 421) => (Advice::Unreachable, None),
        // This one asks for a new password (RFC 4954).
        (Step::Login, 432) if status == "4.7.12" => (Advice::SenderRefused, Some(LOGIN_REFUSED)),
        (_, 432) => (Advice::Throttled, None),
        (Step::Greeting, ..500) => (Advice::Unreachable, None),
        (Step::Login, 500..) => (Advice::SenderRefused, Some(LOGIN_REFUSED)),
        // A login that fails for now, as after too many, must not be repeated at once either.
        (Step::Greeting | Step::Login, _) => (Advice::SenderRefused, None),
        (Step::Recipient, 450) if postfix_cannot_resolve_sender(reply, is_usual_sender) => {
            (Advice::SenderRefused, None)
        }
        (_, ..500) => (Advice::Retry, None),
        (Step::MailFrom, _) if is_usual_sender => (Advice::SenderRefused, None),
        _ if blames_account(reply) || (is_usual_sender && blames_from(reply)) => (Advice::SenderRefused, None),
        (Step::Recipient, _) if postfix_blames_sender(words, is_usual_sender) => (Advice::SenderRefused, None),
        (Step::Recipient, _) if blames_mailbox(status) => (Advice::Permanent, Some(RECIPIENT_REFUSED)),
        _ => (Advice::Permanent, None),
    };
    SendError::refused(advice, code.map_or_else(|| format!("smtp_{}", reply.code), String::from), reply.to_string())
}

/// Whether it refuses the account, whatever the mail is.
fn blames_account(reply: &Reply) -> bool {
    let (status, words) = reply.status_and_words();
    let is_gmail_quota = words.starts_with("Daily ") && (status == "5.4.5" || words.starts_with("Daily SMTP relay"));
    // The second is a full mailbox, which has no room for the copy in Sent Items.
    let is_microsoft_quota =
        matches!(microsoft_exception(words), Some("SubmissionQuotaExceededException" | "QuotaExceededException"));
    let is_login_missing = reply.code == 530;
    is_gmail_quota || is_microsoft_quota || is_login_missing
}

/// Whether it says that the account may not send from this address.
fn blames_from(reply: &Reply) -> bool {
    let (status, words) = reply.status_and_words();
    matches!(status, "5.2.252" | "5.7.60") || microsoft_exception(words) == Some("SendAsDeniedException")
}

fn blames_mailbox(status: &str) -> bool {
    matches!(status, "5.1.1" | "5.1.2" | "5.1.3" | "5.1.6" | "5.1.10" | "5.2.1")
}

/// Microsoft 365 answers 554 5.2.0 to a used-up quota and to a bad mail alike, and only this name tells them apart.
fn microsoft_exception(words: &str) -> Option<&str> {
    let name = words.trim_start_matches("mailbox full; ").strip_prefix("STOREDRV.Submission.Exception:")?;
    name.split(|c: char| !c.is_ascii_alphabetic()).next()
}

/// Postfix keeps every refusal until RCPT, and then names what it is about: `<name>: Helo command rejected: …`.
fn postfix_verdict(words: &str) -> Option<(&str, &str)> {
    words.strip_prefix('<')?.split_once(">: ")?.1.split_once(" rejected")
}

/// By default Postfix calls an unknown EHLO name or sender domain a passing fault, though every mail meets it.
fn postfix_cannot_resolve_sender(reply: &Reply, is_usual_sender: bool) -> bool {
    match postfix_verdict(reply.status_and_words().1) {
        Some(("Helo command", ": Host not found")) => true,
        Some(("Sender address", ": Domain not found")) => is_usual_sender,
        _ => false,
    }
}

fn postfix_blames_sender(words: &str, is_usual_sender: bool) -> bool {
    match postfix_verdict(words) {
        Some(("Helo command" | "Client host", _)) => true,
        Some(("Sender address", _)) => is_usual_sender,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use Advice::{Permanent, Retry, SenderRefused, Throttled, Unreachable};
    use Step::{Content, Greeting, Login, MailFrom, Recipient};

    use super::*;

    #[test]
    fn each_refusal_has_its_advice_for_the_usual_sender_and_for_a_callers() {
        let store = |code: &str, name: &str| format!("{code} STOREDRV.Submission.Exception:{name}; details");
        for (step, text, of_usual, of_callers) in [
            (Greeting, "554 5.7.1 No service", SenderRefused, SenderRefused),
            (Greeting, "450 4.3.2 Later", Unreachable, Unreachable),
            (Login, "535 5.7.8 Wrong", SenderRefused, SenderRefused),
            (Login, "454 4.7.0 Too many logins", SenderRefused, SenderRefused),
            (Login, "432 4.3.2 Concurrent connections limit exceeded.", Throttled, Throttled),
            (MailFrom, "553 5.7.1 Not yours", SenderRefused, Permanent),
            (MailFrom, "530 5.7.0 Log in first", SenderRefused, SenderRefused),
            (MailFrom, "452 4.3.1 No room", Retry, Retry),
            (Recipient, "504 5.5.2 <vm>: Helo command rejected: need more", SenderRefused, SenderRefused),
            (Recipient, "553 5.7.1 <a@example.com>: Sender address rejected: no", SenderRefused, Permanent),
            (Recipient, "450 4.7.1 <vm.lan>: Helo command rejected: Host not found", SenderRefused, SenderRefused),
            (Recipient, "450 4.1.8 <a@b.lan>: Sender address rejected: Domain not found", SenderRefused, Retry),
            (Recipient, "450 4.2.0 <vm[10.0.0.1]>: Client host rejected: greylisted", Retry, Retry),
            (Recipient, "554 5.7.1 <a@example.com>: Relay access denied", Permanent, Permanent),
            (
                Recipient,
                "550 5.1.1 <a@b>: Recipient address rejected: <c>: Helo command rejected",
                Permanent,
                Permanent,
            ),
            (Recipient, "552 5.2.2 The recipient is over its quota", Permanent, Permanent),
            (Content, "550 5.4.5 Daily user sending limit exceeded.", SenderRefused, SenderRefused),
            (Content, "550 5.7.1 Daily SMTP relay limit exceeded", SenderRefused, SenderRefused),
            (Content, "550 5.7.1 Bad subject: Daily SMTP relay limit exceeded", Permanent, Permanent),
            (Content, &store("554 5.2.0", "SubmissionQuotaExceededException"), SenderRefused, SenderRefused),
            (Content, &store("554 5.2.2 mailbox full;", "QuotaExceededException.Mapi"), SenderRefused, SenderRefused),
            (Content, &store("554 5.2.0", "SendAsDeniedException.Mapi"), SenderRefused, Permanent),
            (Content, &store("554 5.2.0", "InvalidRecipientsException; QuotaExceededException"), Permanent, Permanent),
            (Content, "552 5.3.4 Too big", Permanent, Permanent),
            (Content, "432 4.3.2 Concurrent connections limit exceeded.", Throttled, Throttled),
            (Content, "421 4.7.0 Closing", Unreachable, Unreachable),
        ] {
            let reply = Reply { code: text[..3].parse().unwrap(), lines: vec![text[4..].into()] };
            assert_eq!([true, false].map(|it| refusal(step, &reply, it).advice), [of_usual, of_callers], "{text}");
        }
    }
}
