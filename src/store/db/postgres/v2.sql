-- Format 2: the changes of ../sqlite/v2.sql, with the project first in every key.

DROP TABLE memories, tickets;
ALTER TABLE agents
  DROP COLUMN told_up_to,
  DROP COLUMN remembered,
  ADD COLUMN worktree text COLLATE "C" NOT NULL DEFAULT '',
  ADD COLUMN intent text COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE footprints ADD COLUMN worktree text COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE notes
  ADD COLUMN head text COLLATE "C" NOT NULL DEFAULT '',
  ADD COLUMN anchor text COLLATE "C" NOT NULL DEFAULT '';

CREATE TABLE tombstones (
  project bigint NOT NULL,
  ended_at bigint NOT NULL,
  restored_at bigint NOT NULL,
  expires_at bigint,
  id text COLLATE "C" NOT NULL,
  PRIMARY KEY (project, id)
);
CREATE INDEX tombstones_by_expiry ON tombstones (project, expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE weakenings (
  project bigint NOT NULL,
  since bigint NOT NULL,
  intensity double precision NOT NULL,
  expires_at bigint,
  id text COLLATE "C" NOT NULL,
  PRIMARY KEY (project, id)
);
CREATE INDEX weakenings_by_expiry ON weakenings (project, expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE work_lines (
  project bigint NOT NULL,
  changed_at bigint NOT NULL,
  looked_at bigint NOT NULL,
  expires_at bigint,
  bytes bigint NOT NULL,
  clone text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  place text COLLATE "C" NOT NULL,
  about text COLLATE "C" NOT NULL,
  PRIMARY KEY (project, clone, name)
);
CREATE INDEX work_lines_by_expiry ON work_lines (project, expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE work_changes (
  project bigint NOT NULL,
  path text COLLATE "C" NOT NULL,
  clone text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  change text COLLATE "C" NOT NULL,
  PRIMARY KEY (project, path, clone, name)
);
CREATE INDEX work_changes_by_line ON work_changes (project, clone, name);

CREATE TABLE requests (
  project bigint NOT NULL,
  made_at bigint,
  id text COLLATE "C" NOT NULL,
  reply text COLLATE "C" NOT NULL,
  PRIMARY KEY (project, id)
);
CREATE INDEX requests_by_age ON requests (project, made_at) WHERE made_at IS NOT NULL;

-- Whoever was granted the use of the notes may use the new tables in the same way.
DO $$
DECLARE
  granted record;
BEGIN
  FOR granted IN SELECT (aclexplode(relacl)).* FROM pg_class WHERE oid = 'notes'::regclass LOOP
    EXECUTE format(
      'GRANT %s ON tombstones, weakenings, work_lines, work_changes, requests TO %s',
      granted.privilege_type,
      CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END
    );
  END LOOP;
END $$;
