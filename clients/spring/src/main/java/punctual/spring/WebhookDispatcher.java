package punctual.spring;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.standardwebhooks.exceptions.WebhookVerificationException;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Verifies a webhook, hands it to its listener or job, and chooses the answer that tells punctual what to do next. */
final class WebhookDispatcher {

    private static final Log LOG = LogFactory.getLog(WebhookDispatcher.class);

    private final WebhookVerifier verifier;
    private final Handlers handlers;
    private final JobRunner runner;

    WebhookDispatcher(WebhookVerifier verifier, Handlers handlers, JobRunner runner) {
        this.verifier = verifier;
        this.handlers = handlers;
        this.runner = runner;
    }

    /** The text goes into the notification's {@code lastError.message} if the status is a failure. */
    record Answer(int status, String text) {}

    Answer dispatch(String path, Map<String, List<String>> headers, String body) {
        Webhook webhook;
        try {
            verifier.verify(body, headers);
            webhook = Json.MAPPER.readValue(body, Webhook.class);
        } catch (WebhookVerificationException e) {
            return new Answer(401, "The webhook was not verified: " + e.getMessage());
        } catch (PunctualException e) {
            LOG.warn("Cannot verify a webhook without the signing secret: " + e.getMessage());
            return new Answer(503, "The application cannot read its signing secret from punctual: " + e.code());
        } catch (JsonProcessingException e) {
            return new Answer(400, "The body is not a notification.");
        }
        return route(path, webhook);
    }

    /** punctual retries a 404, which suits a deployment in which only some instances have a new method. */
    private Answer route(String path, Webhook webhook) {
        if (path.startsWith(WebhookUrls.LISTENERS)) {
            HandlerMethod listener = handlers.listener(path.substring(WebhookUrls.LISTENERS.length()));
            if (listener != null) {
                return call(listener, webhook);
            }
        } else if (path.startsWith(WebhookUrls.JOBS)) {
            Job job = handlers.job(path.substring(WebhookUrls.JOBS.length()));
            if (job != null && !job.schedule().isDisabled()) {
                return start(job, webhook);
            }
        }
        return new Answer(404, "The application has no listener or job at " + path);
    }

    private static Answer call(HandlerMethod listener, Webhook webhook) {
        try {
            listener.invoke(webhook);
            return new Answer(200, "");
        } catch (RejectWebhookException e) {
            LOG.warn("%s rejected notification %s: %s".formatted(listener, webhook.id(), e.getMessage()));
            return new Answer(410, String.valueOf(e.getMessage()));
        } catch (Throwable e) {
            LOG.error("%s failed on attempt %s of notification %s".formatted(listener, webhook.attempt(), webhook.id()),
                    e);
            // The message stays in the application's log, since it may quote what others should not read.
            return new Answer(500, "The listener threw " + e.getClass().getName());
        }
    }

    private Answer start(Job job, Webhook webhook) {
        if (!job.isFiredBy(webhook)) {
            return new Answer(400, "The webhook is not a firing of this job's schedule.");
        }
        return switch (runner.start(job, webhook)) {
            case ACCEPTED -> new Answer(202, "");
            case BUSY -> new Answer(503, "An earlier run of this job has not ended on this instance.");
            case STOPPING -> new Answer(503, "This instance is shutting down.");
        };
    }
}
