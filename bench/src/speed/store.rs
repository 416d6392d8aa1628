//! A scratch repository with a store, and the ways to fill it and read it back.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use super::memory::{HeapWatch, megabytes};
use super::population::Population;
use crate::git::git;
use crate::mcp::Client;
use crate::output::excerpt;
use crate::program::Program;

const ORIGINAL_SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE traces (
        id TEXT PRIMARY KEY, area TEXT NOT NULL, action TEXT NOT NULL, agent_id TEXT NOT NULL,
        trace_type TEXT NOT NULL, intensity REAL NOT NULL, decay_hours REAL NOT NULL,
        created_at TEXT NOT NULL, tags TEXT NOT NULL, metadata TEXT NOT NULL
    );
    CREATE INDEX idx_traces_area ON traces (area);
    CREATE INDEX idx_traces_type ON traces (trace_type);
    CREATE INDEX idx_traces_created ON traces (created_at);";

pub struct Store {
    program: Program,
    /// The database and, unless `at` says otherwise, the repository are in here.
    _folder: TempDir,
    root: PathBuf,
    db: OsString,
    project: String,
}

/// What a whole process cost.
pub struct Cost {
    pub time: Duration,
    pub heap_mb: Option<f64>,
}

impl Store {
    pub fn empty(program: &Program) -> Result<Self> {
        let repo = tempfile::tempdir()?;
        git(repo.path(), &["init", "--quiet"])?;
        let db = repo.path().join(".git").join("bench.db").into();
        let project = format!("stigmergy-bench-{}", uuid::Uuid::new_v4());
        Ok(Self { program: program.clone(), root: repo.path().to_owned(), _folder: repo, db, project })
    }

    /// A new project in a database that others may share.
    pub fn hosted(program: &Program, url: &str) -> Result<Self> {
        Ok(Self { db: url.into(), ..Self::empty(program)? })
    }

    pub fn imported(program: &Program, population: &Population) -> Result<Self> {
        let store = Self::empty(program)?;
        store.import(population)?;
        Ok(store)
    }

    /// A database as the original would have left it. Its own deposits would take hours to get there.
    pub fn in_original_format(program: &Program, population: &Population) -> Result<Self> {
        let store = Self::empty(program)?;
        let mut connection = rusqlite::Connection::open(&store.db)?;
        connection.execute_batch(ORIGINAL_SCHEMA)?;
        connection.pragma_update(None, "cache_size", -256_000)?;
        let transaction = connection.transaction()?;
        let mut insert =
            transaction.prepare("INSERT INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, '{}')")?;
        for trace in population.traces() {
            let tags = serde_json::to_string(&trace.tags)?;
            insert.execute(rusqlite::params![
                trace.id,
                trace.area,
                trace.action,
                trace.agent_id,
                trace.trace_type,
                trace.intensity,
                trace.decay_hours,
                trace.created_at,
                tags
            ])?;
        }
        drop(insert);
        transaction.commit()?;
        Ok(store)
    }

    pub fn project(&self) -> &str {
        &self.project
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The same store, for commands given in another repository.
    pub fn at(self, root: PathBuf) -> Self {
        Self { root, ..self }
    }

    /// The same project, reached by another URL.
    pub fn through(self, url: &str) -> Self {
        Self { db: url.into(), ..self }
    }

    /// Puts a source file of about 5 kB there, which the server reads to see whether it has changed.
    pub fn write_file(&self, area: &str, version: usize) -> Result<PathBuf> {
        let file = self.root().join(area);
        fs::create_dir_all(file.parent().unwrap_or(self.root()))?;
        fs::write(&file, format!("// Visit {version}.\n").repeat(400))?;
        Ok(file)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program.command(self.root(), &self.db);
        command.args(args).env("STIGMERGY_PROJECT", &self.project);
        command
    }

    pub fn serve(&self) -> Result<Client> {
        Client::start(&mut self.command(&[]))
    }

    pub fn import(&self, population: &Population) -> Result<Cost> {
        // The traces are written to a file first, so that making them is not timed.
        let mut lines = BufWriter::new(tempfile::tempfile()?);
        for trace in population.traces() {
            serde_json::to_writer(&mut lines, &trace)?;
            lines.write_all(b"\n")?;
        }
        let mut lines = lines.into_inner()?;
        lines.rewind()?;
        measure(self.command(&["import", "-"]).stdin(lines).stdout(Stdio::null())).context("import failed")
    }

    /// Exports the store, then hands each trace to `visit`.
    pub fn export(&self, mut visit: impl FnMut(Value)) -> Result<Cost> {
        let mut lines: File = tempfile::tempfile()?;
        let cost = measure(self.command(&["export"]).stdout(lines.try_clone()?)).context("export failed")?;
        lines.rewind()?;
        for line in BufReader::new(lines).lines() {
            visit(serde_json::from_str(&line?).context("export printed a line that is not JSON")?);
        }
        Ok(cost)
    }

    /// The database with its write-ahead log.
    pub fn file_mb(&self) -> f64 {
        let size = |suffix: &str| {
            let mut path = self.db.clone();
            path.push(suffix);
            fs::metadata(path).map_or(0, |file| file.len())
        };
        megabytes(size("") + size("-wal"))
    }
}

fn measure(command: &mut Command) -> Result<Cost> {
    let started = Instant::now();
    let child = command.stderr(Stdio::piped()).spawn()?;
    let watch = HeapWatch::start(child.id());
    let output = child.wait_with_output()?;
    let time = started.elapsed();
    ensure!(output.status.success(), "{}", excerpt(&String::from_utf8_lossy(&output.stderr)));
    Ok(Cost { time, heap_mb: watch.peak_mb() })
}
