package punctual.spring;

import java.io.Serial;

/** A request that punctual refused, or did not answer. */
public final class PunctualException extends RuntimeException {

    /** The code when no answer came. The request may or may not have taken effect. */
    public static final String UNREACHABLE = "unreachable";

    /** The code when the answer was not punctual's, such as a proxy's error page. */
    public static final String BAD_ANSWER = "bad_answer";

    /** The code when the calling thread was interrupted. The request may or may not have taken effect. */
    public static final String INTERRUPTED = "interrupted";

    @Serial
    private static final long serialVersionUID = 1L;

    private final int status;
    private final String code;
    private final String field;

    PunctualException(int status, String code, String field, String message, Throwable cause) {
        super(message, cause);
        this.status = status;
        this.code = code;
        this.field = field;
    }

    /** Returns the HTTP status, or 0 if no answer came. */
    public int status() {
        return status;
    }

    /** Returns the API's code, such as {@code key_in_use}, or one of this class's constants. */
    public String code() {
        return code;
    }

    /** Returns the field that was refused, or null. */
    public String field() {
        return field;
    }

    /** Tells whether the same request may succeed later, because punctual was away or busy. */
    public boolean isTransient() {
        return UNREACHABLE.equals(code) || status >= 500 || status == 408 || status == 429;
    }
}
