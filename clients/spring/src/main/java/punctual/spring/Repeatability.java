package punctual.spring;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.ConnectException;
import java.util.Locale;
import java.util.Set;
import org.springframework.web.util.UriComponentsBuilder;

/** Whether a request may be sent again when it is not known to have failed. */
enum Repeatability {
    SAFE,
    /** It is safe with an Idempotency-Key. */
    SAFE_WITH_KEY,
    UNSAFE;

    /** With these codes, punctual says that it has done nothing. */
    private static final Set<String> NOTHING_DONE = Set.of("rate_limited", "overloaded", "collided", "database_full");

    static Repeatability of(String method, String path, JsonNode body) {
        return switch (method) {
            // A PATCH takes no key, and a repeat would count its delay from a later moment.
            case "PATCH" -> UNSAFE;
            case "PUT" -> SAFE_WITH_KEY;
            // punctual refuses the header with skip, and with replace a repeat could send an item again.
            case "POST" -> Set.of("skip", "replace").contains(onConflict(path, body)) ? UNSAFE : ofPost(body);
            default -> SAFE;
        };
    }

    boolean allowsRetryAfter(PunctualException failure) {
        boolean didNothing = NOTHING_DONE.contains(failure.code()) || failure.getCause() instanceof ConnectException;
        return failure.isTransient() && (this != UNSAFE || didNothing);
    }

    /** A key in the body already makes a POST safe to repeat, and punctual refuses a header that differs from it. */
    private static Repeatability ofPost(JsonNode body) {
        return body != null && body.hasNonNull("key") ? SAFE : SAFE_WITH_KEY;
    }

    private static String onConflict(String path, JsonNode body) {
        String inQuery = UriComponentsBuilder.fromUriString(path).build().getQueryParams().getFirst("onConflict");
        String inBody = body == null ? "" : body.path("onConflict").asText();
        return (inQuery == null ? inBody : inQuery).toLowerCase(Locale.ROOT);
    }
}
