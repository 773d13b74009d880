CREATE TABLE stock (
    product   text PRIMARY KEY,
    available integer NOT NULL
);
INSERT INTO stock VALUES ('tea', 100), ('teapot', 0);

CREATE TABLE orders (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    customer text NOT NULL,
    product  text NOT NULL,
    status   text NOT NULL DEFAULT 'unpaid' CHECK (status IN ('unpaid', 'paid', 'expired'))
);

CREATE TABLE sales_reports (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    start_time  timestamptz NOT NULL DEFAULT clock_timestamp(),
    end_time    timestamptz,
    paid_orders bigint
);
