package punctual.spring;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.util.StringUtils;
import org.springframework.util.backoff.BackOffExecution;

/** One attempt at one firing of a job: the call of its method, and then the report to punctual. */
final class JobRun {

    private static final Log LOG = LogFactory.getLog(JobRun.class);
    private static final int MAX_ERROR_CHARS = 500;

    private final Job job;
    private final Webhook webhook;
    private final long deadline;
    private volatile boolean hasEnded;
    private String error;

    JobRun(Job job, Webhook webhook) {
        this.job = job;
        this.webhook = webhook;
        this.deadline = System.nanoTime() + job.schedule().completeWithin().toNanos();
    }

    boolean isOf(Webhook other) {
        return webhook.id().equals(other.id()) && webhook.attempt() == other.attempt();
    }

    /** It is true before the report is made, because the next firing can overtake the report's answer. */
    boolean hasEnded() {
        return hasEnded;
    }

    /** Calls the method on this thread, and has the timer interrupt it at its timeout. */
    void call(ScheduledExecutorService timer) {
        // A FutureTask interrupts its thread only while it runs, so a late timer cannot hit the report.
        FutureTask<Void> task = new FutureTask<>(this::invoke, null);
        Future<?> timeout = timer.schedule(
                () -> task.cancel(true), job.schedule().timeout().toMillis(), TimeUnit.MILLISECONDS);
        task.run();
        timeout.cancel(false);
        boolean wasInterrupted = Thread.interrupted();
        if (task.isCancelled()) {
            error = "The run was interrupted at its timeout of " + job.schedule().timeout();
            LOG.error(this + ": " + error);
        } else if (wasInterrupted && error == null) {
            error = "The run was interrupted";
        }
        hasEnded = true;
    }

    private void invoke() {
        try {
            job.method().invoke(webhook);
        } catch (Throwable e) {
            LOG.error(this + " failed", e);
            error = StringUtils.truncate(e.toString(), MAX_ERROR_CHARS).replaceAll("[\\p{Cc}\\p{Cs}]", " ");
        }
    }

    /** Keeps trying while punctual is away, because without a report the job is held up and then run again. */
    void report(HttpApi api) throws InterruptedException {
        ObjectNode report = Json.MAPPER.createObjectNode().put("attempt", webhook.attempt()).put("error", error);
        BackOffExecution backoff = HttpApi.backoff();
        while (true) {
            try {
                api.callOnce("POST", "/api/notifications/" + webhook.id() + "/complete", report);
                return;
            } catch (PunctualException e) {
                if (!e.isTransient() || System.nanoTime() - deadline > 0) {
                    LOG.error(this + " has ended, and punctual did not take the report: " + e.getMessage());
                    return;
                }
                LOG.warn(this + " has ended, and its report will be tried again: " + e.getMessage());
            }
            Thread.sleep(backoff.nextBackOff());
        }
    }

    @Override
    public String toString() {
        return "Attempt %s of %s (notification %s)".formatted(webhook.attempt(), job.method(), webhook.id());
    }
}
