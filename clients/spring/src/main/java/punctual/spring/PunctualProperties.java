package punctual.spring;

import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The starter's settings.
 *
 * @param url Address of punctual, such as http://127.0.0.1:8080. It is required.
 * @param apiKey Key of this application. It is needed once punctual has an admin key.
 * @param timeout Time limit of one attempt at a request.
 * @param maxAttempts Most attempts at a request while punctual is away or busy.
 * @param webhook Endpoint that receives webhooks.
 * @param jobs Methods that run on a schedule.
 */
@ConfigurationProperties("punctual")
public record PunctualProperties(
        String url,
        String apiKey,
        @DefaultValue("10s") Duration timeout,
        @DefaultValue("4") int maxAttempts,
        @DefaultValue Endpoint webhook,
        @DefaultValue Jobs jobs) {

    /** The generated text would show the key. */
    @Override
    public String toString() {
        return "PunctualProperties[hidden]";
    }

    /**
     * Where webhooks arrive, and how they are verified.
     *
     * @param baseUrl Address at which punctual reaches this application, with its context path. With several
     *     instances it is that of their load balancer. If punctual is on loopback, it defaults to this instance.
     * @param path Path of the endpoint within this application.
     * @param secret Signing secret of this application, which begins with whsec_. By default it is read from punctual.
     */
    public record Endpoint(String baseUrl, @DefaultValue("/punctual") String path, String secret) {

        /** The generated text would show the secret. */
        @Override
        public String toString() {
            return "Endpoint[hidden]";
        }
    }

    /**
     * How jobs are run.
     *
     * @param synchronous Whether a job's webhook is answered only after the run. It is for tests with the sandbox,
     *     whose clock would otherwise move on during a run.
     */
    public record Jobs(@DefaultValue("false") boolean synchronous) {}
}
