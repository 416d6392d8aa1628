-- Format 1: the tables of ../sqlite/v1.sql, with the project first in every key.
-- A released migration is never edited: add the next one.

CREATE TABLE format (version bigint NOT NULL PRIMARY KEY);
INSERT INTO format VALUES (0);

-- Setting it is the cheapest write that a commit must wait for. See `transaction.rs`.
-- It is set after the commit, where a missing grant would report a saved write as failed.
CREATE SEQUENCE flushes;
GRANT UPDATE ON SEQUENCE flushes TO PUBLIC;

-- One row for each project.
CREATE TABLE counter (
  project bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text COLLATE "C" NOT NULL UNIQUE,
  value bigint NOT NULL DEFAULT 0
);

-- Every index starts with the project, so without fresh statistics the planner takes any for as good
-- as another, and may read a whole project to find one id. `WHERE x IS NOT NULL` lets only a statement
-- with a condition on x use the index. No column is ever NULL, but these x are not declared so, since
-- the planner would then drop the condition that it adds for min() and max().
CREATE TABLE notes (
  project bigint NOT NULL,
  seq bigint,
  kind bigint,
  intensity double precision NOT NULL,
  decay_hours double precision NOT NULL,
  since bigint NOT NULL,
  lane bigint,
  rank double precision NOT NULL,
  fades_at bigint,
  created_at bigint NOT NULL,
  reinforced bigint NOT NULL,
  fingerprint bigint NOT NULL,
  id text COLLATE "C",
  key text COLLATE "C" NOT NULL,
  area text COLLATE "C" NOT NULL,
  agent_id text COLLATE "C" NOT NULL,
  branch text COLLATE "C" NOT NULL,
  holder text COLLATE "C" NOT NULL,
  tags text COLLATE "C" NOT NULL,
  action text COLLATE "C" NOT NULL,
  metadata text COLLATE "C" NOT NULL
);
-- Without a primary key, a database that publishes its changes would refuse updates.
ALTER TABLE notes REPLICA IDENTITY FULL;
CREATE UNIQUE INDEX notes_by_seq ON notes (project, seq) WHERE seq IS NOT NULL;
CREATE UNIQUE INDEX notes_by_id ON notes (project, id) WHERE id IS NOT NULL;
CREATE INDEX notes_by_key ON notes (project, kind, key, since, seq) INCLUDE (intensity, decay_hours)
  WHERE kind IS NOT NULL;
CREATE INDEX notes_by_rank ON notes (project, lane, rank, seq) INCLUDE (intensity, decay_hours, since, key)
  WHERE lane IS NOT NULL;
CREATE INDEX notes_by_fading ON notes (project, fades_at) WHERE fades_at IS NOT NULL;
CREATE INDEX notes_by_fingerprint ON notes (project, fingerprint, key) WHERE fingerprint <> 0;

CREATE TABLE moves (
  project bigint NOT NULL,
  revision bigint NOT NULL,
  checked_at bigint NOT NULL,
  key text COLLATE "C" NOT NULL,
  old_key text COLLATE "C" NOT NULL,
  area text COLLATE "C" NOT NULL,
  old_area text COLLATE "C" NOT NULL,
  PRIMARY KEY (project, key, old_key)
);

CREATE TABLE claims (
  project bigint NOT NULL,
  seq bigint NOT NULL,
  claimed_at bigint NOT NULL,
  expires_at bigint,
  term bigint NOT NULL,
  key text COLLATE "C" NOT NULL,
  holder text COLLATE "C" NOT NULL,
  taken_by text COLLATE "C" NOT NULL,
  alias text COLLATE "C" NOT NULL,
  area text COLLATE "C" NOT NULL,
  agent_id text COLLATE "C" NOT NULL,
  branch text COLLATE "C" NOT NULL,
  action text COLLATE "C" NOT NULL,
  PRIMARY KEY (project, key, holder)
);
CREATE INDEX claims_by_holder ON claims (project, holder, taken_by) WHERE holder IS NOT NULL;
CREATE INDEX claims_by_expiry ON claims (project, expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE footprints (
  project bigint NOT NULL,
  seq bigint NOT NULL,
  latest_seq bigint NOT NULL,
  edited_at bigint NOT NULL,
  key text COLLATE "C" NOT NULL,
  holder text COLLATE "C" NOT NULL,
  area text COLLATE "C" NOT NULL,
  agent text COLLATE "C" NOT NULL,
  branch text COLLATE "C" NOT NULL,
  PRIMARY KEY (project, key, holder)
);
CREATE INDEX footprints_by_change ON footprints (project, latest_seq);

CREATE TABLE agents (
  project bigint NOT NULL,
  seen_at bigint NOT NULL,
  ended bigint NOT NULL,
  told_up_to bigint NOT NULL,
  remembered bigint NOT NULL,
  holder text COLLATE "C" NOT NULL,
  agent text COLLATE "C" NOT NULL,
  branch text COLLATE "C" NOT NULL,
  PRIMARY KEY (project, holder)
);

CREATE TABLE memories (
  project bigint NOT NULL,
  revision bigint NOT NULL,
  noted_at bigint NOT NULL,
  holder text COLLATE "C" NOT NULL,
  item text COLLATE "C" NOT NULL,
  PRIMARY KEY (project, holder, item)
);

CREATE TABLE tickets (
  project bigint NOT NULL,
  issued_at bigint NOT NULL,
  ticket text COLLATE "C" NOT NULL,
  holder text COLLATE "C" NOT NULL,
  directory text COLLATE "C" NOT NULL,
  PRIMARY KEY (project, ticket, holder)
);

CREATE TABLE tokens (
  project bigint NOT NULL,
  read_only bigint NOT NULL,
  created_at bigint NOT NULL,
  revoked bigint NOT NULL,
  hash text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  PRIMARY KEY (project, hash)
);
