package punctual.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.scheduling.annotation.Async;

/** These contexts have no web server, so none of them makes a request. */
class MistakesTest {

    private static final AutoConfigurations STARTER = AutoConfigurations.of(PunctualAutoConfiguration.class);
    private static final String URL = "punctual.url=http://127.0.0.1:9";

    private final WebApplicationContextRunner web =
            new WebApplicationContextRunner().withConfiguration(STARTER).withPropertyValues(URL);

    static class Configured {
        @PunctualScheduled(key = "${key:}", cron = "${cron:}", zone = "${zone:}", fixedRateString = "${rate:}",
                fixedDelayString = "${delay:}", initialDelayString = "${initial:}", timeout = "${timeout:1h}")
        void run() {}
    }

    static class Unresolved {
        @PunctualScheduled(cron = "${missing.cron}")
        void run() {}
    }

    static class NumberAndText {
        @PunctualScheduled(fixedRate = 5000, fixedRateString = "5s")
        void run() {}
    }

    static class NoAttempts {
        @PunctualScheduled(fixedRate = 5000, maxAttempts = 0)
        void run() {}
    }

    static class JobWithParameter {
        @PunctualScheduled(fixedRate = 5000)
        void run(String what) {}
    }

    static class SameKey {
        @PunctualScheduled(fixedRate = 5000)
        void run() {}

        @PunctualScheduled(fixedRate = 5000)
        void run(Webhook webhook) {}
    }

    static class SameName {
        @PunctualListener("paid")
        void run() {}

        @PunctualListener("paid")
        void run(Webhook webhook) {}
    }

    static class TwoData {
        @PunctualListener("paid")
        void run(Map<String, Object> one, Map<String, Object> two) {}
    }

    static class Returning {
        @PunctualListener("paid")
        String run() {
            return "";
        }
    }

    static class Asynchronous {
        @Async
        @PunctualListener("paid")
        void run() {}
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            key=none                      | exactly one of cron, fixedRate and fixedDelay
            rate=5s;delay=5s              | exactly one of cron, fixedRate and fixedDelay
            cron=0 9 * * *                | must consist of 6 fields
            cron=@daily;zone=Mars/Olympus | Mars/Olympus
            cron=@daily;initial=5s        | initialDelay does not go with cron
            rate=500                      | fixedRate is 500 ms, and must be at least a second
            rate=-5s                      | cannot be negative
            delay=often                   | fixedDelayString is "often", which is no duration
            delay=5s;timeout=8d           | timeout must be
            delay=5s;key=a/b              | its key is "a/b"
            """)
    void aWrongScheduleNamesItsMethodAndCause(String properties, String cause) {
        web.withBean(Configured.class).withPropertyValues(properties.split(";")).run(context ->
                assertThat(context).getFailure().hasMessageContainingAll("@PunctualScheduled on",
                        "MistakesTest$Configured.run: ", cause));
    }

    static Stream<Arguments> wrongMethods() {
        return Stream.of(
                arguments(Unresolved.class, "missing.cron"),
                arguments(NumberAndText.class, "give fixedRate or fixedRateString, and not both"),
                arguments(NoAttempts.class, "maxAttempts must be"),
                arguments(JobWithParameter.class, "may take only a Webhook"),
                arguments(SameKey.class, "has the key \"SameKey.run\" too"),
                arguments(SameName.class, "has the name \"paid\" too"),
                arguments(TwoData.class, "one parameter for the data"),
                arguments(Returning.class, "must return void"),
                arguments(Asynchronous.class, "cannot be @Async"));
    }

    @ParameterizedTest
    @MethodSource("wrongMethods")
    void aWrongMethodIsNamedWithTheCause(Class<?> bean, String cause) {
        web.withBean(bean).run(context ->
                assertThat(context).getFailure().hasMessageContainingAll(bean.getName() + ".run: ", cause));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            punctual.url=                                 | punctual.url is not set
            punctual.url=127.0.0.1:8080                   | punctual.url must be an http
            punctual.url=http://me:hunter2@127.0.0.1      | with no login
            punctual.webhook.base-url=http://me:hunter2 @ | punctual.webhook.base-url must be
            punctual.api-key=hunter2é                     | punctual.api-key may hold only
            punctual.webhook.secret=whsec_hunter2!        | punctual.webhook.secret must be
            punctual.webhook.path=hooks                   | punctual.webhook.path must be
            punctual.timeout=0                            | punctual.timeout must be
            punctual.max-attempts=0                       | punctual.max-attempts must be
            """)
    void aWrongSettingIsNamedWithoutItsValue(String property, String cause) {
        web.withPropertyValues(property).run(context -> {
            assertThat(context).hasFailed();
            StringWriter trace = new StringWriter();
            context.getStartupFailure().printStackTrace(new PrintWriter(trace));
            assertThat(trace.toString()).contains(cause).doesNotContain("hunter2");
        });
    }

    @Test
    void theSettingsDoNotPrintTheirSecrets() {
        web.withPropertyValues("punctual.api-key=hunter2", "punctual.webhook.secret=whsec_hunter22").run(context -> {
            PunctualProperties properties = context.getBean(PunctualProperties.class);
            assertThat(properties + " " + properties.webhook()).doesNotContain("hunter2");
        });
    }

    @Test
    void aPunctualElsewhereNeedsTheApplicationsAddress() {
        web.withBean(Configured.class).withPropertyValues("rate=5s", "punctual.url=https://punctual.invalid")
                .run(context -> assertThat(context).getFailure()
                        .hasMessageContaining("Configured.run needs punctual.webhook.base-url"));
    }

    @Test
    void aJobNeedsAServletApplication() {
        new ApplicationContextRunner().withConfiguration(STARTER).withBean(Configured.class)
                .withPropertyValues(URL, "rate=5s")
                .run(context -> assertThat(context).getFailure()
                        .hasMessageContainingAll("Configured.run", "spring-boot-starter-web"));
    }

    @Test
    void theClientNeedsNeitherAServletNorADatabase() {
        new ApplicationContextRunner().withConfiguration(STARTER).withPropertyValues(URL)
                .withClassLoader(new FilteredClassLoader("jakarta.servlet", "org.springframework.jdbc"))
                .run(context -> assertThat(context).hasSingleBean(PunctualClient.class)
                        .doesNotHaveBean(PunctualOutbox.class).doesNotHaveBean(JobRunner.class));
    }
}
