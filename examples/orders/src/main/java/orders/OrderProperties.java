package orders;

import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;

/** How an unpaid order is followed up. Both times count from when it is placed. */
@ConfigurationProperties("orders")
record OrderProperties(String reminderChannel, Duration remindAfter, Duration expireAfter) {}
