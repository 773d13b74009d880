package orders;

import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import punctual.spring.PunctualScheduled;

/** Every instance has this job, and takes no lock for it: punctual gives each run to one of them. */
@Component
class SalesReport {

    private final JdbcClient jdbc;

    SalesReport(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @PunctualScheduled(key = "sales-report", cron = "${orders.report-cron}", zone = "UTC", timeout = "10m")
    void write() {
        long id = jdbc.sql("INSERT INTO sales_reports DEFAULT VALUES RETURNING id").query(Long.class).single();
        long paid = jdbc.sql("SELECT count(*) FROM orders WHERE status = 'paid'").query(Long.class).single();
        jdbc.sql("UPDATE sales_reports SET paid_orders = ?, end_time = clock_timestamp() WHERE id = ?")
                .params(paid, id).update();
    }
}
