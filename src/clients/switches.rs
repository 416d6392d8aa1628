//! The settings by which a client keeps our server or hooks from running.

pub(crate) struct Switches {
    /// The paths start at the home folder. Of all the files that have a key, the last one counts.
    pub(crate) user_files: &'static [&'static str],
    pub(crate) project_files: &'static [&'static str],
    pub(crate) keys: &'static [Switch],
}

pub(crate) struct Switch {
    /// The key may hold `ROOT` or `NEAREST_FOLDER`.
    pub(crate) key: &'static [&'static str],
    pub(crate) off: Off,
    /// What it turns off, as a finding words it.
    pub(crate) stops: &'static str,
}

/// Stands for this worktree's root, or else the main worktree's.
pub(crate) const ROOT: &str = "{root}";
/// Stands for the root, or else the nearest folder above it that has the key.
pub(crate) const NEAREST_FOLDER: &str = "{nearest}";

pub(crate) enum Off {
    Is(bool),
    Says(&'static str),
    /// A list has this name. Such lists add up across files.
    Lists(&'static str),
    /// A list has the command of one of our hooks, whatever its options.
    ListsOurHook,
    /// A list of what is allowed does not name us.
    OmitsUs,
    /// An empty list allows nothing.
    IsEmpty,
    /// The client cannot read a file that starts with one.
    HasByteOrderMark,
    /// A search path does not lead to this program.
    HidesProgram,
    /// The value names a store other than the project's.
    NamesAnotherStore,
}

impl Switch {
    pub(super) const fn hooks(key: &'static [&'static str], off: Off) -> Self {
        Self { key, off, stops: "all hooks" }
    }

    pub(super) const fn server(key: &'static [&'static str], off: Off) -> Self {
        Self { key, off, stops: "the server" }
    }

    pub(super) const fn both(key: &'static [&'static str], off: Off) -> Self {
        Self { key, off, stops: "the server and the hooks" }
    }
}
