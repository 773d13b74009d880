package punctual.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Gives a bean's method the verified webhooks that were scheduled with {@link NotificationRequest#toListener}.
 *
 * <p>The method returns void. It may take a {@link Webhook}, and one parameter of any other type, which is read from
 * the notification's {@code data}. If it throws, punctual retries, unless it throws {@link RejectWebhookException}.
 *
 * <p>Duplicates are not dropped. If an answer is lost or late, the method is called again with the same
 * {@link Webhook#id()}, perhaps on another instance and while the first call still runs.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface PunctualListener {

    /** The listener's name, of letters, digits, {@code -}, {@code _} and {@code .}. It may hold placeholders. */
    String value();
}
