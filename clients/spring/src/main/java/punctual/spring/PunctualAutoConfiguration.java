package punctual.spring;

import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.util.Assert;
import org.springframework.util.function.SingletonSupplier;

/** Sets up the client, the endpoint in a servlet application, and the outbox where there is a database. */
@AutoConfiguration(after = DataSourceAutoConfiguration.class)
@EnableConfigurationProperties(PunctualProperties.class)
public class PunctualAutoConfiguration {

    private static final String ENDPOINT = "punctualEndpoint";

    @Bean
    HttpApi punctualHttpApi(PunctualProperties properties) {
        return new HttpApi(properties);
    }

    @Bean
    Handlers punctualHandlers(
            ConfigurableListableBeanFactory beans, Environment environment, PunctualProperties properties) {
        return new Handlers(beans, environment, properties.jobs().synchronous());
    }

    @Bean
    WebhookUrls punctualWebhookUrls(
            PunctualProperties properties, HttpApi api, Handlers handlers, Environment environment) {
        return new WebhookUrls(properties.webhook(), api.url(), handlers, environment);
    }

    @Bean
    PunctualClient punctualClient(HttpApi api, WebhookUrls urls) {
        return new PunctualClient(api, urls);
    }

    /** A method that no webhook can reach would never be called, and nothing would say so. */
    @Bean
    SmartInitializingSingleton punctualHandlerSearch(
            Handlers handlers, WebhookUrls urls, ConfigurableListableBeanFactory beans) {
        return () -> {
            handlers.search();
            HandlerMethod handler = handlers.any();
            if (handler != null) {
                Assert.state(beans.containsBean(ENDPOINT), () -> handler
                        + " is called by a webhook, so it needs a servlet application. Add spring-boot-starter-web");
                urls.requireReachable(handler);
            }
        };
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class EndpointConfiguration {

        @Bean
        JobRunner punctualJobRunner(HttpApi api, PunctualProperties properties, ConfigurableListableBeanFactory beans) {
            return new JobRunner(api, properties.jobs().synchronous(), beans.getBeanClassLoader());
        }

        @Bean
        ScheduleDeclarer punctualScheduleDeclarer(HttpApi api, Handlers handlers, WebhookUrls urls) {
            return new ScheduleDeclarer(api, handlers, urls);
        }

        @Bean
        WebhookDispatcher punctualWebhookDispatcher(
                PunctualProperties properties, HttpApi api, Handlers handlers, JobRunner runner) {
            return new WebhookDispatcher(new WebhookVerifier(properties.webhook().secret(), api), handlers, runner);
        }

        @Bean(ENDPOINT)
        ServletRegistrationBean<WebhookServlet> punctualEndpoint(
                PunctualProperties properties, ObjectProvider<WebhookDispatcher> dispatcher) {
            WebhookServlet servlet = new WebhookServlet(SingletonSupplier.of(dispatcher::getObject));
            return new ServletRegistrationBean<>(servlet, properties.webhook().path() + "/*");
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(JdbcTemplate.class)
    @ConditionalOnSingleCandidate(DataSource.class)
    static class OutboxConfiguration {

        @Bean
        PunctualOutbox punctualOutbox(DataSource dataSource, WebhookUrls urls) {
            return new PunctualOutbox(dataSource, urls);
        }
    }
}
