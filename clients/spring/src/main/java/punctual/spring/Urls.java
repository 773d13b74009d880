package punctual.spring;

import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** Reads the addresses in the settings, and encodes what is appended to them. */
final class Urls {

    private Urls() {}

    /** Returns the address without its trailing slash. No error repeats the value, which may hold a password. */
    static URI base(String property, String value) {
        String rule = property + " must be an http:// or https:// address with no login and no query,"
                + " and with no underscore in its host";
        try {
            URI url = new URI(StringUtils.trimTrailingCharacter(value.strip(), '/'));
            boolean isHttp = "http".equals(url.getScheme()) || "https".equals(url.getScheme());
            boolean isPlain = url.getUserInfo() == null && url.getQuery() == null && url.getFragment() == null;
            Assert.state(isHttp && isPlain && url.getHost() != null, rule);
            return url;
        } catch (URISyntaxException e) {
            throw new IllegalStateException(rule);
        }
    }

    static boolean isLoopback(URI url) {
        return url.getHost().matches("localhost|127(\\.\\d+){3}|\\[::1]");
    }

    static String segment(String key) {
        Assert.hasLength(key, "A key cannot be null or empty");
        return URLEncoder.encode(key, StandardCharsets.UTF_8).replace("+", "%20");
    }
}
