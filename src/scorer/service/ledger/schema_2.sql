-- `match_id` stays as it was sent, so that a row keeps its key when an alias changes.
ALTER TABLE scorer_ledger ADD same_as text COLLATE "C";

-- Accents are now composed, so a row under a decomposed id would be left behind.
DO $$ BEGIN IF getdatabaseencoding() = 'UTF8' THEN
    CREATE TEMPORARY TABLE scorer_renamed ON COMMIT DROP AS
        SELECT * FROM scorer_ledger WHERE match_id IS NOT NORMALIZED;
    DELETE FROM scorer_ledger WHERE match_id IS NOT NORMALIZED;
    UPDATE scorer_renamed SET match_id = normalize(match_id);
    INSERT INTO scorer_ledger SELECT * FROM scorer_renamed ON CONFLICT DO NOTHING;
END IF; END $$;

CREATE OR REPLACE VIEW scorer_scored AS
SELECT * FROM scorer_ledger WHERE state = 'scored';

CREATE OR REPLACE VIEW scorer_draws_by_competition AS
SELECT deployment, competition, count(*) AS matches, avg((outcome = 'draw')::int) AS draw_rate
FROM (SELECT DISTINCT deployment, competition, coalesce(same_as, match_id), outcome FROM scorer_scored) AS matches
GROUP BY deployment, competition;

UPDATE scorer_ledger_schema SET version = 2;
