//! What a file system tells of a file, and how one is opened safely.

pub(crate) use self::system::*;

#[cfg(unix)]
mod system {
    use std::{
        fs::{self, DirBuilder, File, Metadata, OpenOptions},
        io,
        os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt},
        path::Path,
        time::{Duration, SystemTime, UNIX_EPOCH},
    };

    /// Fails on a link and never waits on a pipe, either of which may have taken the file's place just now.
    pub(crate) fn open_unless_link(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
        options.custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)
    }

    /// Makes folders that other users of the machine cannot enter.
    pub(crate) fn private_folders() -> DirBuilder {
        let mut builder = DirBuilder::new();
        builder.mode(0o700);
        builder
    }

    pub(crate) fn is_executable(file: &Metadata) -> bool {
        file.mode() & 0o100 != 0
    }

    pub(crate) fn is_owned_by_user(path: &Path) -> bool {
        // SAFETY: the call has no arguments, and cannot fail.
        let user = unsafe { libc::geteuid() };
        fs::metadata(path).is_ok_and(|file| file.uid() == user)
    }

    /// When a file came to be as it is. Unlike the time of modification, `mv` and `cp -p` cannot keep this one.
    pub(crate) fn changed_at(file: &Metadata) -> Option<SystemTime> {
        UNIX_EPOCH
            .checked_add(Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?))
    }

    /// Tells a file from one that has replaced it. Numbers are reused, so the time of birth goes with the number.
    pub(crate) fn number_and_birth(file: &Metadata) -> (u64, Option<SystemTime>) {
        (file.ino(), file.created().ok())
    }
}

#[cfg(windows)]
mod system {
    use std::{
        fs::{DirBuilder, File, Metadata, OpenOptions},
        io,
        path::Path,
        time::SystemTime,
    };

    /// Windows keeps no pipes among its files, and making a link there takes special rights.
    pub(crate) fn open_unless_link(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
        options.open(path)
    }

    /// A folder inherits who may enter it, and the user's own are private already.
    pub(crate) fn private_folders() -> DirBuilder {
        DirBuilder::new()
    }

    pub(crate) fn is_executable(_: &Metadata) -> bool {
        false
    }

    pub(crate) fn is_owned_by_user(path: &Path) -> bool {
        path.exists()
    }

    /// A copy keeps its time of modification, but is created anew.
    pub(crate) fn changed_at(file: &Metadata) -> Option<SystemTime> {
        file.modified().ok().max(file.created().ok())
    }

    /// A database that is open can be neither deleted nor replaced, so all files may look the same.
    pub(crate) fn number_and_birth(_: &Metadata) -> (u64, Option<SystemTime>) {
        (0, None)
    }
}
