package punctual.spring;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.springframework.format.annotation.DurationFormat;
import org.springframework.format.datetime.standard.DurationFormatterUtils;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * What a {@link PunctualScheduled} says, as the fields of a schedule. It is checked here, so that a mistake stops the
 * start even while punctual is away.
 *
 * @param fields null if the job is turned off
 * @param initialDelay null if there is none
 */
record JobSchedule(ObjectNode fields, Duration initialDelay, Duration timeout) {

    /** An interrupted run has this long to end and report, before punctual may start another. */
    private static final Duration GRACE = Duration.ofSeconds(30);

    private static final Duration LONGEST_RUN = Duration.ofDays(7).minus(GRACE);
    private static final Map<String, String> MACRO_ALIASES = Map.of("@midnight", "@daily", "@annually", "@yearly");

    /** The placeholders in each text are filled in by {@code resolve}. */
    static JobSchedule of(PunctualScheduled job, UnaryOperator<String> resolve, boolean isSynchronous) {
        TimeUnit unit = job.timeUnit();
        String cron = resolve.apply(job.cron());
        Duration rate = duration("fixedRate", job.fixedRate(), resolve.apply(job.fixedRateString()), unit);
        Duration delay = duration("fixedDelay", job.fixedDelay(), resolve.apply(job.fixedDelayString()), unit);
        Duration initial = duration("initialDelay", job.initialDelay(), resolve.apply(job.initialDelayString()), unit);
        Duration timeout = parse("timeout", resolve.apply(job.timeout()), unit);

        Assert.state(Stream.of(!cron.isEmpty(), rate != null, delay != null).filter(given -> given).count() == 1,
                "give exactly one of cron, fixedRate and fixedDelay");
        Assert.state(cron.isEmpty() || initial == null, "initialDelay does not go with cron");
        Assert.state(timeout.toSeconds() >= 1 && timeout.compareTo(LONGEST_RUN) <= 0,
                "timeout must be from a second to 30 seconds short of 7 days");
        Assert.state(job.maxAttempts() >= 1 && job.maxAttempts() <= 1000, "maxAttempts must be from 1 to 1000");
        if (cron.equals(PunctualScheduled.CRON_DISABLED)) {
            return new JobSchedule(null, null, timeout);
        }

        ObjectNode fields = Json.MAPPER.createObjectNode();
        if (rate != null) {
            fields.put("every", period("fixedRate", rate)).put("overlap", "wait");
        } else if (delay != null) {
            fields.put("fixedDelay", period("fixedDelay", delay)).put("overlap", "skip");
        } else {
            fields.put("cron", expression(cron)).put("dialect", "spring").put("overlap", "skip");
            fields.put("timeZone", zone(resolve.apply(job.zone())));
        }
        fields.put("completeWithin", timeout.plus(GRACE).toString());
        // A firing that waits for a retry holds up the next, and punctual's default delays come to hours.
        fields.put("maxAttempts", job.maxAttempts()).put("retryDelays", "5s,30s");
        if (isSynchronous) {
            // The webhook lasts as long as the run, so it gets the longest time limit that punctual has.
            fields.put("timeout", "10m");
        }
        return new JobSchedule(fields, initial, timeout);
    }

    boolean isDisabled() {
        return fields == null;
    }

    Duration completeWithin() {
        return timeout.plus(GRACE);
    }

    private static Duration duration(String name, long number, String text, TimeUnit unit) {
        Assert.state(number == -1 || text.isEmpty(), () -> "give %s or %<sString, and not both".formatted(name));
        if (number != -1) {
            return parse(name, Long.toString(number), unit);
        }
        return text.isEmpty() ? null : parse(name + "String", text, unit);
    }

    private static Duration parse(String name, String text, TimeUnit unit) {
        Duration duration;
        try {
            duration = DurationFormatterUtils.detectAndParse(
                    text, DurationFormat.Unit.fromChronoUnit(unit.toChronoUnit()));
        } catch (IllegalArgumentException e) {
            throw new IllegalStateException("%s is \"%s\", which is no duration such as 90s or PT15M"
                    .formatted(name, text));
        }
        Assert.state(!duration.isNegative(), () -> name + " cannot be negative");
        return duration;
    }

    private static String period(String name, Duration period) {
        Assert.state(period.toSeconds() >= 1,
                () -> "%s is %s ms, and must be at least a second".formatted(name, period.toMillis()));
        return period.toString();
    }

    private static String expression(String cron) {
        CronExpression.parse(cron);
        return cron.startsWith("@") ? MACRO_ALIASES.getOrDefault(cron.toLowerCase(Locale.ROOT), cron) : cron;
    }

    private static String zone(String name) {
        return NotificationRequest.zoneName(
                name.isEmpty() ? ZoneId.systemDefault() : StringUtils.parseTimeZoneString(name).toZoneId());
    }
}
