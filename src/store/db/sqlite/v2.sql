-- Format 2. No step takes longer with the number of notes, since a hook may be the one to run it.

-- What a conversation has been shown, and who is making a call, are kept on the agent's own machine.
DROP TABLE memories;
DROP TABLE tickets;
ALTER TABLE agents DROP COLUMN told_up_to;
ALTER TABLE agents DROP COLUMN remembered;

-- A worktree is named by its host and its root.
ALTER TABLE agents ADD COLUMN worktree TEXT NOT NULL DEFAULT '';
ALTER TABLE agents ADD COLUMN intent TEXT NOT NULL DEFAULT '';
ALTER TABLE footprints ADD COLUMN worktree TEXT NOT NULL DEFAULT '';

-- The commit that a note's author had checked out.
ALTER TABLE notes ADD COLUMN head TEXT NOT NULL DEFAULT '';
-- Hashes by which the code that a note is about is found again.
ALTER TABLE notes ADD COLUMN anchor TEXT NOT NULL DEFAULT '';

-- From this format on, a negative decay_hours marks a pinned note.

-- The ids of notes that were resolved or replaced, so that no sync revives them.
CREATE TABLE tombstones (
  id TEXT NOT NULL PRIMARY KEY,
  ended_at INTEGER NOT NULL,
  restored_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX tombstones_by_expiry ON tombstones (expires_at);

-- How far notes were weakened, so that no sync brings back the stronger copy of one that was pruned.
CREATE TABLE weakenings (
  id TEXT NOT NULL PRIMARY KEY,
  since INTEGER NOT NULL,
  intensity REAL NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX weakenings_by_expiry ON weakenings (expires_at);

-- The lines of work that each clone publishes to a shared store. `about` is the line as JSON, without its changes.
CREATE TABLE work_lines (
  clone TEXT NOT NULL,
  name TEXT NOT NULL,
  place TEXT NOT NULL,
  changed_at INTEGER NOT NULL,
  looked_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  about TEXT NOT NULL,
  PRIMARY KEY (clone, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX work_lines_by_expiry ON work_lines (expires_at);

-- What those lines change, as JSON: a base's blob id and ranges, and the text only where the clone shares it.
CREATE TABLE work_changes (
  path TEXT NOT NULL,
  clone TEXT NOT NULL,
  name TEXT NOT NULL,
  change TEXT NOT NULL,
  PRIMARY KEY (path, clone, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX work_changes_by_line ON work_changes (clone, name);

-- The replies to recent writes over HTTP, so that a repeated request is applied once.
CREATE TABLE requests (
  id TEXT NOT NULL PRIMARY KEY,
  made_at INTEGER NOT NULL,
  reply TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX requests_by_age ON requests (made_at);

