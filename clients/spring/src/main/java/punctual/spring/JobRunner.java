package punctual.spring;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Runs jobs in the background, one run of each at a time, and lets them finish when the application stops. */
final class JobRunner implements SmartLifecycle, DisposableBean {

    private final HttpApi api;
    private final boolean isSynchronous;
    private final ExecutorService threads;
    private final ScheduledThreadPoolExecutor timer;
    private final Map<String, JobRun> latestRuns = new HashMap<>();
    private final Set<CompletableFuture<Void>> unreported = ConcurrentHashMap.newKeySet();
    private boolean isStopped;

    JobRunner(HttpApi api, boolean isSynchronous, ClassLoader loader) {
        this.api = api;
        this.isSynchronous = isSynchronous;
        this.threads = Executors.newCachedThreadPool(threads("punctual-job-", loader));
        this.timer = new ScheduledThreadPoolExecutor(1, threads("punctual-timeout-", loader));
        timer.setRemoveOnCancelPolicy(true);
    }

    enum Admission { ACCEPTED, BUSY, STOPPING }

    Admission start(Job job, Webhook webhook) {
        CompletableFuture<Void> reported;
        synchronized (this) {
            JobRun latest = latestRuns.get(job.key());
            if (latest != null && latest.isOf(webhook)) {
                return Admission.ACCEPTED;
            } else if (isStopped) {
                return Admission.STOPPING;
            } else if (latest != null && !latest.hasEnded()) {
                // Only a run that has ignored its timeout can still be here when punctual sends another.
                return Admission.BUSY;
            }
            JobRun run = new JobRun(job, webhook);
            reported = CompletableFuture.runAsync(() -> callAndReport(run), threads);
            latestRuns.put(job.key(), run);
            unreported.add(reported);
            reported.whenComplete((result, failure) -> unreported.remove(reported));
        }
        if (isSynchronous) {
            reported.join();
        }
        return Admission.ACCEPTED;
    }

    private void callAndReport(JobRun run) {
        run.call(timer);
        try {
            run.report(api);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public synchronized void start() {
        isStopped = false;
    }

    @Override
    public synchronized boolean isRunning() {
        return !isStopped;
    }

    @Override
    public synchronized void stop() {
        isStopped = true;
    }

    /** Spring waits for the callback for up to {@code spring.lifecycle.timeout-per-shutdown-phase}. */
    @Override
    public void stop(Runnable callback) {
        stop();
        CompletableFuture.allOf(unreported.toArray(CompletableFuture<?>[]::new))
                .whenComplete((result, failure) -> callback.run());
    }

    /** A run that is cut off still gets to report, so that another instance can retry it without waiting. */
    @Override
    public void destroy() throws InterruptedException {
        threads.shutdownNow();
        threads.awaitTermination(5, TimeUnit.SECONDS);
        timer.shutdownNow();
    }

    /** A new thread would inherit the web server's class loader, which stops before the last run may. */
    private static ThreadFactory threads(String prefix, ClassLoader loader) {
        CustomizableThreadFactory named = new CustomizableThreadFactory(prefix);
        named.setDaemon(true);
        return task -> {
            Thread thread = named.newThread(task);
            thread.setContextClassLoader(loader);
            return thread;
        };
    }
}
