//! Reports on their way to the store, a file each. Whichever process next gets the store's lock saves them.

use std::{fs, path::PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use crate::{
    base::{
        budget::Deadline,
        error::{ErrorKind, Result},
        json,
        platform::locks::FileLock,
    },
    notes::observation::{FILES_AT_ONCE, REPORTS_AT_ONCE, Report},
};

/// How many of the newest a verdict takes into account.
const MOST_READ: usize = 256;

pub(crate) struct Outbox(pub(super) PathBuf);

impl Outbox {
    /// Gives whether it was written.
    pub(crate) fn put(&self, report: &Report) -> bool {
        super::write(&self.path_of(report), report).is_ok()
    }

    /// For reports that the store has taken by another way than `save`.
    pub(crate) fn remove<'a>(&self, reports: impl Iterator<Item = &'a Report>) {
        reports.for_each(|report| drop(fs::remove_file(self.path_of(report))));
    }

    fn path_of(&self, report: &Report) -> PathBuf {
        self.0.join(format!("{:016x}-{:016x}", report.at, xxh3_64(json::to_text(report).as_bytes())))
    }

    /// The oldest is first.
    pub(crate) fn reports(&self) -> Vec<Report> {
        let paths = self.paths();
        paths[paths.len().saturating_sub(MOST_READ)..].iter().filter_map(|path| super::read(path)).collect()
    }

    /// Hands the oldest to `save`, but for those that another process is saving, and deletes what it took.
    /// It goes on with further batches until the deadline, and gives whether all went well.
    pub(crate) fn save(&self, deadline: Deadline, save: impl Fn(&[Report]) -> Result<()>) -> bool {
        loop {
            match self.save_batch(&save) {
                Some(files) if files >= FILES_AT_ONCE && !deadline.has_passed() => {}
                saved => return saved.is_some(),
            }
        }
    }

    /// Gives how many files the batch named, if it was saved.
    fn save_batch(&self, save: impl Fn(&[Report]) -> Result<()>) -> Option<usize> {
        let (mut locked, mut reports, mut files) = (Vec::new(), Vec::<Report>::new(), 0);
        for path in self.paths() {
            if reports.len() == REPORTS_AT_ONCE || files >= FILES_AT_ONCE {
                break;
            }
            let Some((lock, bytes)) = FileLock::with_content(&path) else { continue };
            // A report that another process has saved and deleted meanwhile must not be saved again.
            let report = serde_json::from_slice::<Report>(&bytes).ok().filter(|_| path.exists());
            let Some(report) = report else { continue };
            files += report.file_count();
            reports.push(report);
            locked.push((path, lock));
        }
        let is_taken = |reports: &[Report]| save(reports).map_err(|error| error.kind());
        let is_saved = reports.is_empty()
            || match is_taken(&reports) {
                // A report that the store will never take must not hold up the others.
                Err(ErrorKind::Invalid) => {
                    reports.chunks(1).all(|one| matches!(is_taken(one), Ok(()) | Err(ErrorKind::Invalid)))
                }
                taken => taken.is_ok(),
            };
        locked.iter().filter(|_| is_saved).for_each(|(path, _)| drop(fs::remove_file(path)));
        is_saved.then_some(files)
    }

    fn paths(&self) -> Vec<PathBuf> {
        let mut paths = Vec::from_iter(super::files_in(&self.0));
        paths.sort_unstable();
        paths
    }
}
