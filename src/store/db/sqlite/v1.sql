-- Format 1. A released migration is never edited: add the next one.

-- None of the original's statements fits this table, so a copy of it that is still running, or is
-- started again, fails instead of writing rows that nobody reads.
CREATE TABLE traces (moved_to_notes_by_stigmergy_mcp_0_2 INTEGER) STRICT;

CREATE TABLE counter (value INTEGER NOT NULL) STRICT;
INSERT INTO counter VALUES (0);

-- Times are milliseconds since 1970. Long text comes last, so that reading the rest skips it.
CREATE TABLE notes (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  key TEXT NOT NULL,
  kind INTEGER NOT NULL, -- 0 info, 1 attraction, 2 danger
  intensity REAL NOT NULL,
  decay_hours REAL NOT NULL,
  since INTEGER NOT NULL,
  lane INTEGER NOT NULL,
  rank REAL NOT NULL,
  fades_at INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  reinforced INTEGER NOT NULL,
  fingerprint INTEGER NOT NULL,
  area TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  branch TEXT NOT NULL,
  holder TEXT NOT NULL,
  tags TEXT NOT NULL,
  action TEXT NOT NULL,
  metadata TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX notes_by_id ON notes (id);
CREATE INDEX notes_by_key ON notes (kind, key, since, seq, intensity, decay_hours);
CREATE INDEX notes_by_rank ON notes (lane, rank, seq, key, intensity, decay_hours, since);
CREATE INDEX notes_by_fading ON notes (fades_at);
CREATE INDEX notes_by_fingerprint ON notes (fingerprint, key) WHERE fingerprint <> 0;

CREATE TABLE moves (
  key TEXT NOT NULL,
  old_key TEXT NOT NULL,
  area TEXT NOT NULL,
  old_area TEXT NOT NULL,
  revision INTEGER NOT NULL,
  checked_at INTEGER NOT NULL,
  PRIMARY KEY (key, old_key)
) STRICT, WITHOUT ROWID;

CREATE TABLE claims (
  key TEXT NOT NULL,
  holder TEXT NOT NULL,
  seq INTEGER NOT NULL,
  claimed_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  term INTEGER NOT NULL,
  taken_by TEXT NOT NULL,
  alias TEXT NOT NULL,
  area TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  branch TEXT NOT NULL,
  action TEXT NOT NULL,
  PRIMARY KEY (key, holder)
) STRICT, WITHOUT ROWID;
CREATE INDEX claims_by_holder ON claims (holder, taken_by);
CREATE INDEX claims_by_expiry ON claims (expires_at);

CREATE TABLE footprints (
  key TEXT NOT NULL,
  holder TEXT NOT NULL,
  seq INTEGER NOT NULL,
  latest_seq INTEGER NOT NULL,
  edited_at INTEGER NOT NULL,
  area TEXT NOT NULL,
  agent TEXT NOT NULL,
  branch TEXT NOT NULL,
  PRIMARY KEY (key, holder)
) STRICT, WITHOUT ROWID;
CREATE INDEX footprints_by_change ON footprints (latest_seq);

-- The conversations that hooks have reported.
CREATE TABLE agents (
  holder TEXT NOT NULL PRIMARY KEY,
  agent TEXT NOT NULL,
  branch TEXT NOT NULL,
  seen_at INTEGER NOT NULL,
  ended INTEGER NOT NULL,
  told_up_to INTEGER NOT NULL,
  remembered INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- What each conversation has read and been told.
CREATE TABLE memories (
  holder TEXT NOT NULL,
  item TEXT NOT NULL,
  revision INTEGER NOT NULL,
  noted_at INTEGER NOT NULL,
  PRIMARY KEY (holder, item)
) STRICT, WITHOUT ROWID;

-- A hook's word to the server about who is making the next call.
CREATE TABLE tickets (
  ticket TEXT NOT NULL,
  holder TEXT NOT NULL,
  directory TEXT NOT NULL,
  issued_at INTEGER NOT NULL,
  PRIMARY KEY (ticket, holder)
) STRICT, WITHOUT ROWID;

-- The hashes of the tokens that callers over HTTP present.
CREATE TABLE tokens (
  hash TEXT NOT NULL PRIMARY KEY,
  name TEXT NOT NULL,
  read_only INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  revoked INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
