CREATE TABLE scorer_ledger_schema (version integer NOT NULL);
INSERT INTO scorer_ledger_schema VALUES (1);

-- Row versions can be compared only within one history, so a deployment's name belongs to the first that used it.
CREATE TABLE scorer_ledger_origins (deployment text PRIMARY KEY, origin text NOT NULL);

CREATE TABLE scorer_ledger (
    deployment text COLLATE "C" NOT NULL,
    match_id text COLLATE "C" NOT NULL,
    model text COLLATE "C" NOT NULL,
    ordinal integer NOT NULL,  -- Among the model's predictions for the match, in order of receipt.
    state text NOT NULL,
    label text NOT NULL,
    has_probabilities boolean NOT NULL,
    p_home double precision NOT NULL,
    p_draw double precision NOT NULL,
    p_away double precision NOT NULL,
    confidence double precision,
    predicted_at timestamptz,
    match_time timestamptz,
    competition text NOT NULL,
    home_team text,
    away_team text,
    market_home double precision,
    market_draw double precision,
    market_away double precision,
    outcome text,
    hit boolean,
    log_loss double precision,
    brier double precision,
    rps double precision,
    market_log_loss double precision,
    version bigint[] NOT NULL,  -- Grows with the events behind the row. Only a greater one replaces it.
    PRIMARY KEY (deployment, match_id, model, ordinal)
);

CREATE VIEW scorer_scored AS
SELECT * FROM scorer_ledger WHERE state = 'scored';

-- In the views that have a model, the rows with a null model pool them all.

CREATE VIEW scorer_distribution AS
SELECT deployment, model, side, class, count(*) AS n,
       count(*) / sum(count(*)) OVER (PARTITION BY deployment, model, side) AS share
FROM scorer_scored, LATERAL (VALUES ('actual', outcome), ('emitted', label)) AS sides (side, class)
GROUP BY deployment, ROLLUP (model), side, class;

CREATE VIEW scorer_confusion AS
SELECT deployment, model, label, outcome, count(*) AS n
FROM scorer_scored
GROUP BY deployment, ROLLUP (model), label, outcome;

CREATE VIEW scorer_classes AS
SELECT deployment, model, class,
       count(*) FILTER (WHERE outcome = class) AS actual,
       count(*) FILTER (WHERE named) AS named,
       count(*) FILTER (WHERE label = class) AS sole,
       count(*) FILTER (WHERE named AND outcome = class) AS correct,
       avg((outcome = class)::int) FILTER (WHERE named) AS "precision",
       avg(named::int) FILTER (WHERE outcome = class) AS recall
FROM scorer_scored,
     unnest(ARRAY['home', 'draw', 'away']) AS class,
     LATERAL (SELECT strpos(label, class) > 0 AND label <> 'home/draw/away') AS naming (named)
GROUP BY deployment, ROLLUP (model), class;

CREATE VIEW scorer_accuracy AS
SELECT deployment, model, strpos(label, '/') > 0 AS compound, count(*) AS n,
       count(*) FILTER (WHERE hit) AS hits, avg(hit::int) AS accuracy
FROM scorer_scored
GROUP BY deployment, ROLLUP (model), compound;

CREATE VIEW scorer_market AS
SELECT deployment, model, has_probabilities, count(*) AS n,
       avg(log_loss) AS log_loss, avg(market_log_loss) AS market_log_loss,
       avg(log_loss - market_log_loss) AS gap,
       avg((market_draw - (outcome = 'draw')::int) ^ 2) AS market_draw_brier
FROM scorer_scored
WHERE market_log_loss IS NOT NULL
GROUP BY deployment, ROLLUP (model), has_probabilities;

CREATE VIEW scorer_draws_by_confidence AS
SELECT deployment, model, confidence, count(*) AS n,
       avg((outcome = 'draw')::int) AS draw_rate, avg(hit::int) AS hit_rate
FROM scorer_scored
WHERE label IN ('home', 'away') AND confidence IS NOT NULL
GROUP BY deployment, ROLLUP (model), confidence;

CREATE VIEW scorer_draws_by_market AS
SELECT deployment, least(9, floor(10 * market_draw + 1e-6)) / 10 AS bin, count(*) AS n,
       avg(market_draw) AS implied, avg((outcome = 'draw')::int) AS draw_rate
FROM scorer_scored
WHERE market_draw IS NOT NULL
GROUP BY deployment, bin;

CREATE VIEW scorer_draws_by_competition AS
SELECT deployment, competition, count(*) AS matches, avg((outcome = 'draw')::int) AS draw_rate
FROM (SELECT DISTINCT deployment, competition, match_id, outcome FROM scorer_scored) AS matches
GROUP BY deployment, competition;
