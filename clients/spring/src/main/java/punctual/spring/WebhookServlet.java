package punctual.spring;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.Serial;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import punctual.spring.WebhookDispatcher.Answer;

/**
 * The endpoint. It is a servlet of its own, so that the application's message converters and exception handlers can
 * change neither the signed bytes nor the answer.
 */
final class WebhookServlet extends HttpServlet {

    @Serial
    private static final long serialVersionUID = 1L;

    /** This is above the largest webhook, which is a full digest with every character escaped. */
    private static final int MAX_BODY_BYTES = 4 << 20;

    private final transient Supplier<WebhookDispatcher> dispatcher;

    /** A servlet is made while the web server starts, where another bean's error would be reported as the server's. */
    WebhookServlet(Supplier<WebhookDispatcher> dispatcher) {
        this.dispatcher = dispatcher;
    }

    @Override
    protected void doPost(HttpServletRequest request, HttpServletResponse response) throws IOException {
        Answer answer = receive(request);
        response.setStatus(answer.status());
        response.setContentType("text/plain;charset=UTF-8");
        response.getWriter().write(answer.text());
    }

    private Answer receive(HttpServletRequest request) throws IOException {
        byte[] body = request.getInputStream().readNBytes(MAX_BODY_BYTES + 1);
        if (body.length > MAX_BODY_BYTES) {
            return new Answer(413, "The body is too large to be a webhook.");
        }
        Map<String, List<String>> headers = WebhookVerifier.HEADERS.stream()
                .filter(name -> request.getHeader(name) != null)
                .collect(Collectors.toMap(name -> name, name -> List.of(request.getHeader(name))));
        String path = Objects.toString(request.getPathInfo(), "");
        return dispatcher.get().dispatch(path, headers, new String(body, StandardCharsets.UTF_8));
    }
}
