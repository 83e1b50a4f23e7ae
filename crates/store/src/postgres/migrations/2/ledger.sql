-- The usage ledger, as `ledger.rs` describes it. `owner` is empty once the user has been erased.

-- Rows live for seconds. Truncating the table's empty end would lock out every commit.
CREATE TABLE everthread.ledger_new (
    at          bigint NOT NULL,
    tenant      text COLLATE "C" NOT NULL,
    owner       text COLLATE "C" NOT NULL,
    agent       text COLLATE "C" NOT NULL,
    model       text COLLATE "C" NOT NULL,
    input       bigint NOT NULL,
    output      bigint NOT NULL,
    cache_read  bigint NOT NULL,
    cache_write bigint NOT NULL,
    reasoning   bigint NOT NULL,
    estimated   bigint NOT NULL,
    cost        double precision
) WITH (vacuum_truncate = false);

-- An import or an upgrade can leave that table long and empty, and a query then still reads only these entries.
CREATE INDEX ledger_new_by_time ON everthread.ledger_new (at);

CREATE TABLE everthread.ledger (LIKE everthread.ledger_new);
CREATE INDEX ledger_by_time ON everthread.ledger (at);
CREATE INDEX ledger_by_owner ON everthread.ledger (owner, tenant, at);
CREATE INDEX ledger_by_tenant ON everthread.ledger (tenant, at) WHERE tenant <> '';

-- `day` counts days in UTC from the Unix epoch.
CREATE TABLE everthread.ledger_days (LIKE everthread.ledger_new) WITH (fillfactor = 80);
ALTER TABLE everthread.ledger_days RENAME at TO day;
ALTER TABLE everthread.ledger_days ADD PRIMARY KEY (owner, tenant, day, agent, model);
CREATE INDEX ledger_days_by_day ON everthread.ledger_days (day);
CREATE INDEX ledger_days_by_tenant ON everthread.ledger_days (tenant, day) WHERE tenant <> '';

CREATE TABLE everthread.spending (
    holder text COLLATE "C" NOT NULL, -- A tenant, or empty for the whole app.
    day    bigint NOT NULL,
    tokens bigint NOT NULL,
    cost   double precision NOT NULL,
    PRIMARY KEY (holder, day)
) WITH (fillfactor = 80);

-- One transaction at a time changes the sums. It keeps that right until it ends.
CREATE FUNCTION everthread.fold_ledger() RETURNS void LANGUAGE plpgsql SET jit = off AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('everthread.ledger'), 0);
    WITH taken AS (
        DELETE FROM everthread.ledger_new WHERE at >= 0 RETURNING *
    ), kept AS (
        INSERT INTO everthread.ledger SELECT * FROM taken
    ), days AS (
        INSERT INTO everthread.ledger_days AS old
        SELECT at / 86400000000, tenant, owner, agent, model,
            sum(input), sum(output), sum(cache_read), sum(cache_write), sum(reasoning), sum(estimated), sum(cost)
        FROM taken GROUP BY 1, 2, 3, 4, 5
        ON CONFLICT (owner, tenant, day, agent, model) DO UPDATE SET
            input = old.input + excluded.input, output = old.output + excluded.output,
            cache_read = old.cache_read + excluded.cache_read, cache_write = old.cache_write + excluded.cache_write,
            reasoning = old.reasoning + excluded.reasoning, estimated = old.estimated + excluded.estimated,
            cost = coalesce(old.cost + excluded.cost, old.cost, excluded.cost)
    )
    INSERT INTO everthread.spending AS old
    SELECT holder, at / 86400000000, sum(input + output), coalesce(sum(cost), 0)
    FROM taken, LATERAL (SELECT '' UNION SELECT tenant) holders (holder) GROUP BY 1, 2
    ON CONFLICT (holder, day) DO UPDATE SET tokens = old.tokens + excluded.tokens, cost = old.cost + excluded.cost;
END $$;

-- Puts another tenant and owner on all of an account's charges. They are taken out of the sums, and folded anew.
CREATE FUNCTION everthread.reassign_charges(old_tenant text, old_owner text, new_tenant text, new_owner text)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM everthread.fold_ledger();
    WITH days AS (
        DELETE FROM everthread.ledger_days WHERE owner = old_owner AND tenant = old_tenant
        RETURNING day, input + output AS tokens, coalesce(cost, 0) AS cost
    )
    UPDATE everthread.spending s SET tokens = s.tokens - theirs.tokens, cost = s.cost - theirs.cost
    FROM (SELECT day, sum(tokens) AS tokens, sum(cost) AS cost FROM days GROUP BY day) theirs
    WHERE s.holder IN ('', old_tenant) AND s.day = theirs.day;

    WITH taken AS (DELETE FROM everthread.ledger WHERE owner = old_owner AND tenant = old_tenant RETURNING *)
    INSERT INTO everthread.ledger_new
    SELECT at, new_tenant, new_owner, agent, model, input, output, cache_read, cache_write, reasoning, estimated, cost
    FROM taken;
    PERFORM everthread.fold_ledger();
END $$;
