package punctual.spring;

/** A {@link PunctualScheduled} method, with its schedule and that schedule's key. */
record Job(String key, JobSchedule schedule, HandlerMethod method) {

    /** The field of {@code data} that names the job. A signature covers the body, and not the URL. */
    static final String DATA_FIELD = "job";

    boolean isFiredBy(Webhook webhook) {
        return webhook.scheduleId() != null && webhook.data() != null
                && key.equals(webhook.data().path(DATA_FIELD).textValue());
    }
}
