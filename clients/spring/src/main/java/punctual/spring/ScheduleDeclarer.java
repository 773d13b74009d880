package punctual.spring;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Queue;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.util.backoff.BackOffExecution;

/**
 * Declares each job's schedule once the web server is up. A refusal stops the start. If punctual is away, the start
 * goes on, and the schedules are declared when it is back.
 */
final class ScheduleDeclarer implements SmartLifecycle {

    private static final Log LOG = LogFactory.getLog(ScheduleDeclarer.class);

    private final HttpApi api;
    private final Handlers handlers;
    private final WebhookUrls urls;
    private volatile boolean isRunning;
    private volatile Thread retries;

    ScheduleDeclarer(HttpApi api, Handlers handlers, WebhookUrls urls) {
        this.api = api;
        this.handlers = handlers;
        this.urls = urls;
    }

    @Override
    public void start() {
        Queue<Job> waiting = new ArrayDeque<>(handlers.jobs());
        if (!waiting.isEmpty() && !urls.isServing()) {
            LOG.warn("No schedule is declared, because no embedded web server is running");
            return;
        }
        for (; !waiting.isEmpty(); waiting.remove()) {
            try {
                declare(waiting.element());
            } catch (PunctualException e) {
                if (!e.isTransient()) {
                    throw new IllegalStateException(refusal(waiting.element(), e), e);
                }
                LOG.warn("The schedules will be declared when punctual answers: " + e.getMessage());
                retries = new Thread(() -> keepDeclaring(waiting), "punctual-declarer");
                retries.setDaemon(true);
                retries.start();
                break;
            }
        }
        isRunning = true;
    }

    /** It is too late to stop the start, so a refusal is logged. It is tried again, since an operator may mend it. */
    private void keepDeclaring(Queue<Job> waiting) {
        BackOffExecution backoff = HttpApi.backoff();
        try {
            while (!waiting.isEmpty()) {
                Thread.sleep(backoff.nextBackOff());
                waiting.removeIf(this::tryToDeclare);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean tryToDeclare(Job job) {
        if (Thread.currentThread().isInterrupted()) {
            return false;
        }
        try {
            declare(job);
            return true;
        } catch (PunctualException e) {
            if (!e.isTransient() && !e.code().equals(PunctualException.INTERRUPTED)) {
                LOG.error(refusal(job, e));
            }
            return false;
        }
    }

    private static String refusal(Job job, PunctualException e) {
        return "@PunctualScheduled on %s: %s".formatted(job.method(), e.getMessage());
    }

    private void declare(Job job) {
        String path = "/api/schedules/by-key/" + job.key();
        if (job.schedule().isDisabled()) {
            callUnless("not_found", "DELETE", path, null);
            LOG.info("The schedule %s is turned off".formatted(job.key()));
            return;
        }
        ObjectNode fields = job.schedule().fields().deepCopy().put("to", urls.ofJob(job));
        fields.putObject("data").put(Job.DATA_FIELD, job.key());
        if (job.schedule().initialDelay() != null) {
            fields.set("startTime", firstStartTime(job, path, fields));
        }
        JsonNode schedule = api.callOnce("PUT", path, fields);
        LOG.info("Declared the schedule %s, which is %s: %s"
                .formatted(job.key(), schedule.path("status").asText(), schedule.path("description").asText()));
    }

    /** The first instance to make the schedule fixes its start time, so that no later start moves the firings. */
    private JsonNode firstStartTime(Job job, String path, ObjectNode fields) {
        Duration delay = job.schedule().initialDelay();
        ObjectNode first = fields.deepCopy().put("key", job.key())
                .put("startTime", delay.isZero() ? "now" : Instant.now().plus(delay).toString());
        JsonNode made = callUnless("key_in_use", "POST", "/api/schedules", first);
        return (made != null ? made : api.callOnce("GET", path, null)).get("startTime");
    }

    /** Returns null if punctual answers with that code. */
    private JsonNode callUnless(String code, String method, String path, Object body) {
        try {
            return api.callOnce(method, path, body);
        } catch (PunctualException e) {
            if (e.code().equals(code)) {
                return null;
            }
            throw e;
        }
    }

    @Override
    public void stop() {
        isRunning = false;
        if (retries != null) {
            retries.interrupt();
        }
    }

    @Override
    public boolean isRunning() {
        return isRunning;
    }
}
