package punctual.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static punctual.spring.TestApplication.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import punctual.spring.Notification.Status;
import punctual.spring.test.PunctualSandbox;
import punctual.spring.test.PunctualServer;

class JobTest {

    private static PunctualServer server;

    /** Each run lasts until the test tells it how to end. */
    static class Gated {

        final AtomicInteger runs = new AtomicInteger();
        final BlockingQueue<String> endings = new LinkedBlockingQueue<>();

        @PunctualScheduled(key = "${key}", cron = "0 0 0 29 2 MON", timeout = "${timeout:1h}", maxAttempts = 1)
        void run() throws InterruptedException, IOException {
            runs.incrementAndGet();
            String ending = endings.take();
            if (!ending.equals("ok")) {
                throw new IOException(ending);
            }
        }
    }

    static class Stubborn {

        final AtomicInteger runs = new AtomicInteger();
        final Semaphore gate = new Semaphore(0);

        @PunctualScheduled(key = "stubborn", fixedRateString = "365d", maxAttempts = 2)
        void run() {
            runs.incrementAndGet();
            gate.acquireUninterruptibly();
        }
    }

    static class Periodic {

        final AtomicInteger delayed = new AtomicInteger();
        final AtomicInteger atRate = new AtomicInteger();

        @PunctualScheduled(fixedDelay = 1000)
        void delayed() {
            delayed.incrementAndGet();
        }

        @PunctualScheduled(fixedRateString = "365d", initialDelay = 0)
        void atRate() {
            atRate.incrementAndGet();
        }
    }

    @BeforeAll
    static void start() {
        server = PunctualServer.start("");
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Test
    void aFixedDelayGoesOnAfterEachReportAndNoInitialDelayMeansAtOnce() {
        try (TestApplication application = TestApplication.start(server.url(), Periodic.class)) {
            Periodic jobs = application.bean(Periodic.class);
            await().until(() -> jobs.delayed.get() >= 2 && jobs.atRate.get() > 0);
            assertThat(jobs.atRate).hasValue(1);
        }
    }

    @Test
    void aFiringThatMeetsARunIsSkipped() {
        try (TestApplication application = TestApplication.start(server.url(), Gated.class, "key=slow")) {
            UUID first = begin(application, "slow");
            assertThat(application.awaitStatus(application.fire("slow"), Status.CANCELLED).reason())
                    .isEqualTo("overlap");
            application.bean(Gated.class).endings.add("ok");
            application.awaitStatus(first, Status.SENT);
            assertThat(application.bean(Gated.class).runs).hasValue(1);
        }
    }

    @Test
    void anExceptionIsReportedAndTheFiringCanBeRetried() {
        try (TestApplication application = TestApplication.start(server.url(), Gated.class, "key=failing")) {
            UUID id = begin(application, "failing");
            application.bean(Gated.class).endings.add("disk\0full " + "x".repeat(100_000));
            Notification.Failure failure = application.awaitStatus(id, Status.FAILED).lastError();
            assertThat(failure.code()).isEqualTo("job_failed");
            assertThat(failure.message()).startsWith("java.io.IOException: disk full");

            application.bean(Gated.class).endings.add("ok");
            application.client().call("POST", "/api/notifications/" + id + "/retry", null, JsonNode.class);
            application.awaitStatus(id, Status.SENT);
            assertThat(application.bean(Gated.class).runs).hasValue(2);
        }
    }

    @Test
    void aRunIsInterruptedAtItsTimeout() {
        try (TestApplication application = TestApplication.start(server.url(), Gated.class, "key=hung", "timeout=1s")) {
            assertThat(application.awaitStatus(application.fire("hung"), Status.FAILED).lastError().message())
                    .contains("interrupted at its timeout");
        }
    }

    @Test
    void aRunThatPunctualTakesForDeadIsNotOverlappedOnItsOwnInstance() {
        try (PunctualSandbox sandbox = PunctualSandbox.start();
                TestApplication application = TestApplication.start(sandbox.url(), Stubborn.class)) {
            Stubborn job = application.bean(Stubborn.class);
            UUID id = application.fire("stubborn");
            await().until(() -> job.runs.get() == 1);
            sandbox.advance(Duration.ofHours(2));
            job.gate.release(2);
            assertThat(application.awaitStatus(id, Status.FAILED).lastError().message()).contains("has not ended");
            assertThat(job.runs).hasValue(1);
        }
    }

    @Test
    void aReportOutlastsAnOutage() throws IOException {
        try (FaultyProxy proxy = new FaultyProxy(server.url());
                TestApplication application = TestApplication.start(proxy.url(), Gated.class, "key=cut-off")) {
            UUID id = begin(application, "cut-off");
            proxy.isAway = true;
            application.bean(Gated.class).endings.add("ok");
            await().until(() -> proxy.seen.stream().filter(seen -> seen.path().endsWith("/complete")).count() >= 2);
            proxy.isAway = false;
            assertThat(application.awaitStatus(id, Status.SENT).attempts()).isEqualTo(1);
        }
    }

    @Test
    void aShutdownWaitsForTheRunAndItsReport() {
        TestApplication application = TestApplication.start(server.url(), Gated.class, "key=finishing");
        PunctualClient client = application.client();
        Gated job = application.bean(Gated.class);
        JobRunner runner = application.bean(JobRunner.class);
        UUID id = begin(application, "finishing");

        CompletableFuture<Void> closed = CompletableFuture.runAsync(application::close);
        await().until(() -> !runner.isRunning());
        job.endings.add("ok");
        await().until(closed::isDone);
        assertThat(client.find(id).orElseThrow().status()).isEqualTo(Status.SENT);
    }

    @Test
    void anInstanceThatIsStoppingTakesNoNewRun() {
        try (TestApplication application = TestApplication.start(server.url(), Gated.class, "key=too-late")) {
            application.bean(JobRunner.class).stop();
            assertThat(application.awaitStatus(application.fire("too-late"), Status.FAILED).lastError().code())
                    .isEqualTo("http_503");
            assertThat(application.bean(Gated.class).runs).hasValue(0);
        }
    }

    @Test
    void aRunThatAShutdownCutsOffIsReportedAsFailed() {
        TestApplication application = TestApplication.start(
                server.url(), Gated.class, "key=cut-short", "spring.lifecycle.timeout-per-shutdown-phase=100ms");
        PunctualClient client = application.client();
        UUID id = begin(application, "cut-short");
        application.close();
        assertThat(client.find(id).orElseThrow().lastError().message()).contains("InterruptedException");
    }

    private static UUID begin(TestApplication application, String key) {
        UUID id = application.fire(key);
        await().until(() -> application.bean(Gated.class).runs.get() == 1);
        return id;
    }
}
