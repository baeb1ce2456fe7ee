-- The warehouse's own tables, which the nightly job loads as they are.

CREATE TYPE purchase_status AS ENUM ('placed', 'shipped', 'cancelled');
CREATE DOMAIN amount AS numeric(9, 2) CHECK (VALUE >= 0);

CREATE TABLE purchase (
    id         uuid PRIMARY KEY,
    placed     timestamptz NOT NULL,
    status     purchase_status NOT NULL,
    customer   varchar(30) NOT NULL,
    country    char(2) NOT NULL,
    options    jsonb,
    first_seen timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE purchase_line (
    id       uuid REFERENCES purchase,
    item     char(6),
    quantity smallint NOT NULL,
    price    amount NOT NULL,
    PRIMARY KEY (id, item)
);
