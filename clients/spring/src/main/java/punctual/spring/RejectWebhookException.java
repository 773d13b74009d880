package punctual.spring;

import java.io.Serial;

/** Thrown by a {@link PunctualListener} to refuse a notification for good. It ends FAILED, with this message. */
public final class RejectWebhookException extends RuntimeException {

    @Serial
    private static final long serialVersionUID = 1L;

    public RejectWebhookException(String message) {
        super(message);
    }
}
