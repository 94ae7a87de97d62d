-- A ledger as version 2 left it, without its views. Never edit this file: later releases must open it.
CREATE TABLE scorer_ledger_schema (version integer NOT NULL);
INSERT INTO scorer_ledger_schema VALUES (2);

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
    same_as text COLLATE "C",
    PRIMARY KEY (deployment, match_id, model, ordinal)
);

INSERT INTO scorer_ledger (deployment, match_id, model, ordinal, state, label, has_probabilities,
                           p_home, p_draw, p_away, competition, version)
VALUES ('live', 'm1', 'elo', 1, 'pending', 'home', true, 0.5, 0.3, 0.2, 'unknown', '{1,0,0,1,0,0,-1}'),
       ('live', 'm2', 'elo', 1, 'void', 'home', true, 0.5, 0.3, 0.2, 'unknown', '{4294967297,0,0,9,0,0,-9}');
