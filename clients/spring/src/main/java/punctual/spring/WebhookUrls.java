package punctual.spring;

import java.net.URI;
import org.springframework.core.env.Environment;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** Says at which URLs punctual reaches this application's listeners and jobs. */
final class WebhookUrls {

    static final String LISTENERS = "/listeners/";
    static final String JOBS = "/jobs/";

    private final URI baseUrl;
    private final String path;
    private final boolean isPunctualLocal;
    private final Handlers handlers;
    private final Environment environment;

    WebhookUrls(PunctualProperties.Endpoint endpoint, URI punctual, Handlers handlers, Environment environment) {
        Assert.state(endpoint.path().matches("(/[\\w.-]+)+"), "punctual.webhook.path must be a path such as /punctual");
        this.baseUrl = StringUtils.hasText(endpoint.baseUrl())
                ? Urls.base("punctual.webhook.base-url", endpoint.baseUrl()) : null;
        this.path = endpoint.path();
        this.isPunctualLocal = Urls.isLoopback(punctual);
        this.handlers = handlers;
        this.environment = environment;
    }

    String ofListener(String name) {
        handlers.requireListener(name);
        return base() + path + LISTENERS + name;
    }

    String ofJob(Job job) {
        return base() + path + JOBS + job.key();
    }

    /** A punctual on another machine cannot reach this instance by its loopback address. */
    void requireReachable(HandlerMethod handler) {
        Assert.state(baseUrl != null || isPunctualLocal, () -> handler + " needs punctual.webhook.base-url."
                + " Give it the address at which punctual reaches this application, such as its load balancer's");
    }

    /** It is false before the start, and in a test with a mock web environment. */
    boolean isServing() {
        return environment.containsProperty("local.server.port");
    }

    private String base() {
        if (baseUrl != null) {
            return baseUrl.toString();
        }
        Assert.state(isPunctualLocal && isServing(), "Set punctual.webhook.base-url. It has a default only while"
                + " punctual is on loopback and this application's web server is running");
        String contextPath = environment.getProperty("server.servlet.context-path", "");
        return "http://127.0.0.1:" + environment.getProperty("local.server.port")
                + StringUtils.trimTrailingCharacter(contextPath, '/');
    }
}
