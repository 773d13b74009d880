package punctual.spring;

import com.fasterxml.jackson.core.JsonProcessingException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.Arrays;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.Assert;
import org.springframework.util.ReflectionUtils;

/** A listener's or a job's method. It is called through its bean's proxy, so that {@code @Transactional} applies. */
final class HandlerMethod {

    private final Object bean;
    private final Class<?> type;
    private final Method declared;
    private final Method invocable;

    HandlerMethod(Object bean, Class<?> type, Method method) {
        Assert.state(method.getReturnType() == void.class, "it must return void, and finish its work before that");
        boolean isAsync = AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(type, Async.class);
        Assert.state(!isAsync, "it cannot be @Async, since punctual would take it for finished when it begins");
        Assert.state(!AopUtils.isCglibProxy(bean) || !Modifier.isFinal(method.getModifiers()),
                "it cannot be final, since its bean is a proxy");
        this.bean = bean;
        this.type = type;
        this.declared = method;
        this.invocable = AopUtils.selectInvocableMethod(method, bean.getClass());
        ReflectionUtils.makeAccessible(invocable);
    }

    static String describe(Class<?> type, Method method) {
        return type.getName() + "." + method.getName();
    }

    /** Counts the parameters that are read from {@code data}. */
    long dataParameters() {
        return Arrays.stream(declared.getParameterTypes()).filter(parameter -> parameter != Webhook.class).count();
    }

    /** Throws whatever the method throws. */
    void invoke(Webhook webhook) throws Throwable {
        Type[] parameters = declared.getGenericParameterTypes();
        Object[] arguments = new Object[parameters.length];
        for (int i = 0; i < parameters.length; i++) {
            arguments[i] = parameters[i] == Webhook.class ? webhook : data(webhook, parameters[i]);
        }
        try {
            invocable.invoke(bean, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    private Object data(Webhook webhook, Type parameter) throws JsonProcessingException {
        Assert.isTrue(webhook.data() != null && !webhook.data().isNull(),
                () -> "The notification has no data to read as " + parameter.getTypeName());
        Type resolved = GenericTypeResolver.resolveType(parameter, type);
        return Json.MAPPER.treeToValue(webhook.data(), Json.MAPPER.constructType(resolved));
    }

    @Override
    public String toString() {
        return describe(type, declared);
    }
}
