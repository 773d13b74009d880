package punctual.spring;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.MethodIntrospector.MetadataLookup;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.env.Environment;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** Finds the application's listeners and jobs once its beans are made. A mistake in one stops the start. */
final class Handlers {

    private final Map<String, HandlerMethod> listeners = new ConcurrentSkipListMap<>();
    private final Map<String, Job> jobs = new ConcurrentSkipListMap<>();
    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;
    private final boolean isSynchronous;
    private volatile boolean isComplete;

    Handlers(ConfigurableListableBeanFactory beans, Environment environment, boolean isSynchronous) {
        this.beans = beans;
        this.environment = environment;
        this.isSynchronous = isSynchronous;
    }

    HandlerMethod listener(String name) {
        return listeners.get(name);
    }

    Job job(String key) {
        return jobs.get(key);
    }

    Collection<Job> jobs() {
        return jobs.values();
    }

    /** Returns any method that needs the endpoint, or null if none does. */
    HandlerMethod any() {
        return listeners.values().stream().findAny()
                .or(() -> jobs().stream().filter(job -> !job.schedule().isDisabled()).map(Job::method).findAny())
                .orElse(null);
    }

    /** A bean that schedules while it is being made comes before the search, and cannot be checked. */
    void requireListener(String name) {
        Assert.isTrue(!isComplete || listeners.containsKey(name),
                () -> "No @PunctualListener is named \"%s\". There are %s".formatted(name, listeners.keySet()));
    }

    void search() {
        for (String bean : beans.getBeanNamesForType(Object.class)) {
            Class<?> target = AutoProxyUtils.determineTargetClass(beans, bean);
            if (target != null && !ScopedProxyUtils.isScopedTarget(bean)) {
                Class<?> type = ClassUtils.getUserClass(target);
                search(bean, type, PunctualListener.class, this::addListener);
                search(bean, type, PunctualScheduled.class, this::addJob);
            }
        }
        isComplete = true;
    }

    private <A extends Annotation> void search(String bean, Class<?> type, Class<A> kind, Registrar<A> registrar) {
        // Most beans are Spring's own, and reading all of their methods would slow the start.
        if (type.getName().startsWith("org.springframework.") || type.getName().startsWith("java.")) {
            return;
        }
        MetadataLookup<A> lookup = method -> AnnotatedElementUtils.findMergedAnnotation(method, kind);
        MethodIntrospector.selectMethods(type, lookup).forEach((method, annotation) -> {
            Object instance = beans.getBean(bean);
            try {
                registrar.add(annotation, new HandlerMethod(instance, type, method), type, method);
            } catch (RuntimeException e) {
                throw new IllegalStateException("@%s on %s: %s"
                        .formatted(kind.getSimpleName(), HandlerMethod.describe(type, method), e.getMessage()), e);
            }
        });
    }

    private void addListener(PunctualListener annotation, HandlerMethod handler, Class<?> type, Method method) {
        Assert.state(handler.dataParameters() <= 1, "it may take only a Webhook and one parameter for the data");
        String name = checked("name", resolve(annotation.value()));
        HandlerMethod other = listeners.putIfAbsent(name, handler);
        Assert.state(other == null, () -> "%s has the name \"%s\" too".formatted(other, name));
    }

    private void addJob(PunctualScheduled annotation, HandlerMethod handler, Class<?> type, Method method) {
        Assert.state(handler.dataParameters() == 0, "it may take only a Webhook");
        String given = resolve(annotation.key());
        String key = checked("key", given.isEmpty() ? defaultKey(type, method) : given);
        JobSchedule schedule = JobSchedule.of(annotation, this::resolve, isSynchronous);
        Job other = jobs.putIfAbsent(key, new Job(key, schedule, handler));
        Assert.state(other == null, () -> "%s has the key \"%s\" too".formatted(other.method(), key));
    }

    private String defaultKey(Class<?> type, Method method) {
        String application = environment.getProperty("spring.application.name", "").replaceAll("\\s+", "-");
        return (application.isEmpty() ? "" : application + ".") + type.getSimpleName() + "." + method.getName();
    }

    /** A name is part of a URL, and these characters pass through every proxy unchanged. */
    private static String checked(String what, String name) {
        Assert.state(name.matches("\\w[\\w.-]{0,254}"), () -> ("its %s is \"%s\". Give it one of up to 255 ASCII"
                + " letters, digits, '-', '_' and '.', which begins with a letter or a digit").formatted(what, name));
        return name;
    }

    private String resolve(String text) {
        String resolved = Objects.toString(new EmbeddedValueResolver(beans).resolveStringValue(text), "");
        // Without a placeholder configurer, the bean factory leaves an unknown placeholder as it is.
        return environment.resolveRequiredPlaceholders(resolved).strip();
    }

    private interface Registrar<A> {
        void add(A annotation, HandlerMethod handler, Class<?> type, Method method);
    }
}
