package orders;

/** One item for one customer. Its status is unpaid, paid or expired. */
record Order(long id, String customer, String product, String status) {}
