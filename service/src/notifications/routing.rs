//! Checks, when a notification is submitted, that it and each step of its chain could be sent.

use punctual_channels::{Message, Route};
use punctual_shared::domain::{Invalid, Notification, StepEnding, check_range};

use super::context::Context;
use crate::{limits, templates::rendering::check_template};

/// Gives `notification` its destination, and its channel if that is still empty.
pub(crate) fn route(notification: &mut Notification, context: &Context) -> Result<(), Invalid> {
    let Route { channel, destination } = check(notification, context)?;
    (notification.channel, notification.destination) = (channel, destination);
    if notification.digest.is_some() {
        check_digest(notification, context)?;
    }
    let mut before: Option<Notification> = None;
    for (index, step) in notification.extras.then.iter().enumerate() {
        let place = format!("then[{index}]");
        let latest = step.after.map(|after| after.after(notification.trigger_time, &notification.zone()));
        if latest.is_some_and(|time| time.is_none_or(|time| check_range(time, context.now).is_err())) {
            return Err(Invalid::new("after", "is too long").inside(&place));
        }
        before = before.as_ref().unwrap_or(notification).next_step(StepEnding::Undelivered, context.now);
        before.as_ref().map(|next| check(next, context)).transpose().map_err(|invalid| invalid.inside(&place))?;
    }
    Ok(())
}

fn check(notification: &Notification, context: &Context) -> Result<Route, Invalid> {
    let (channels, has_content) = (context.channels.of(&notification.app), !notification.content.is_empty());
    if has_content && notification.template.is_some() {
        return Err(Invalid::new("template", "cannot be given together with content; keep one"));
    }
    let route = channels.route(&Message {
        channel: Some(notification.channel.as_str()).filter(|channel| !channel.is_empty()),
        content: if has_content { &notification.content } else { "-" },
        budget: Some(&context.render_budget),
        ..notification.into()
    })?;
    if !has_content && notification.template.is_none() && !channels.is_webhook(&route.channel) {
        return Err(Invalid::new(
            "content",
            "is required, unless there is a template, or data is all that a webhook needs",
        ));
    }
    if let Some(within) = notification.extras.complete_within {
        let is_to_contact = notification.to.is_none() && channels.needs_address(&route.channel);
        if !channels.is_webhook(&route.channel) || is_to_contact {
            return Err(Invalid::new(
                "completeWithin",
                "is only for a webhook, whose URL is in `to` or in its channel",
            ));
        } else if within.to_duration().is_none_or(|time| time > limits::COMPLETE_WITHIN) {
            return Err(Invalid::new("completeWithin", format!("{within} is over the limit of 7 days")));
        }
    }
    notification.extras.check.as_deref().map(|url| context.channels.checker.accept(url)).transpose()?;
    if let Some(templates) = &context.templates {
        check_template(templates, notification, context.has_public_url, &context.render_budget)?;
    }
    Ok(route)
}

fn check_digest(notification: &Notification, context: &Context) -> Result<(), Invalid> {
    if notification.contact.is_none() {
        Err(Invalid::new("contact", "is required with digest"))
    } else if notification.template.is_none()
        && !context.channels.of(&notification.app).is_webhook(&notification.channel)
    {
        Err(Invalid::new(
            "template",
            "is required with digest, to show its items; only a webhook gets them as they are",
        ))
    } else {
        Ok(())
    }
}
