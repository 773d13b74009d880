package punctual.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.concurrent.TimeUnit;

/**
 * Runs a bean's method on a schedule that punctual keeps, on one instance of the application at a time.
 *
 * <p>Give exactly one of a cron expression, a fixed rate and a fixed delay. Every text may hold placeholders. A
 * duration in a text is written as for {@code @Scheduled}: {@code 90s}, {@code PT15M}, or a number of
 * {@link #timeUnit()}. The method returns void, and may take a {@link Webhook}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface PunctualScheduled {

    /** The value of {@link #cron()} that turns the job off, by deleting its schedule. */
    String CRON_DISABLED = "-";

    /** Spring's six fields, or a macro such as {@code @daily}. A firing that meets an unfinished run is skipped. */
    String cron() default "";

    /** The zone of {@link #cron()}. The default is this JVM's. */
    String zone() default "";

    /** The time between the starts of runs, at least a second. A firing that meets an unfinished run waits. */
    long fixedRate() default -1;

    /** {@link #fixedRate()} as a text. */
    String fixedRateString() default "";

    /** The time from the end of one run to the start of the next, at least a second. */
    long fixedDelay() default -1;

    /** {@link #fixedDelay()} as a text. */
    String fixedDelayString() default "";

    /** The time from when the schedule is first declared to its first run. A restart does not count it again. */
    long initialDelay() default -1;

    /** {@link #initialDelay()} as a text. */
    String initialDelayString() default "";

    /** The unit of every duration here that is only a number. */
    TimeUnit timeUnit() default TimeUnit.MILLISECONDS;

    /**
     * The schedule's name in punctual, of letters, digits, {@code -}, {@code _} and {@code .}. The default is
     * {@code spring.application.name}, the class's simple name and the method's name, joined by dots.
     */
    String key() default "";

    /** How long a run may take. It is interrupted then, and 30 seconds later punctual takes it for dead. */
    String timeout() default "1h";

    /** The most attempts at one firing that throws or reaches no instance. They are 5 seconds apart, and then 30. */
    int maxAttempts() default 3;
}
