//! The one allowance of time that an event has, and how it is shared out.

use std::{
    env,
    sync::LazyLock,
    time::{Duration, Instant},
};

/// Clients allow a hook ten seconds.
const WHOLE: Duration = Duration::from_secs(3);
/// Local work comes first, and leaves enough for the store to be asked.
const UNTIL_LOCAL_WORK_ENDS: Duration = Duration::from_millis(1900);
/// The rest is for wording, printing and recording the answer.
const UNTIL_GATHERING_ENDS: Duration = Duration::from_millis(2800);
const STORE_SILENCE: Duration = Duration::from_millis(800);
/// Work that a later event or the background process can finish must not make this event slow.
const OPTIONAL_WORK: Duration = Duration::from_millis(100);

/// The time for one hook, tool call or briefing.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Budget {
    start: Instant,
}

impl Budget {
    pub(crate) fn starting_now() -> Self {
        Self { start: Instant::now() }
    }

    /// How long a store may keep an event waiting without a word.
    pub(crate) fn store_silence() -> Duration {
        scaled(STORE_SILENCE)
    }

    pub(crate) fn spent(self) -> Duration {
        self.start.elapsed()
    }

    /// The deadline for the agent's own worktree, the default branch and the other local branches.
    pub(crate) fn for_local_work(self) -> Deadline {
        self.after(UNTIL_LOCAL_WORK_ENDS)
    }

    /// The deadline for the store, and for what it says of other machines.
    pub(crate) fn for_gathering(self) -> Deadline {
        self.after(UNTIL_GATHERING_ENDS)
    }

    /// The deadline for work that starts now and may be left unfinished, such as that on remote branches.
    pub(crate) fn for_optional_work(self) -> Deadline {
        self.after(UNTIL_GATHERING_ENDS).min(Deadline::after(scaled(OPTIONAL_WORK)))
    }

    pub(crate) fn end(self) -> Deadline {
        self.after(WHOLE)
    }

    fn after(self, span: Duration) -> Deadline {
        Deadline::At(self.start + scaled(span))
    }
}

/// The variants are in order of time, so that `min` gives the earlier of two deadlines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Deadline {
    At(Instant),
    /// A person who has typed a command can wait, or press Ctrl-C.
    Never,
}

impl Deadline {
    pub(crate) fn after(span: Duration) -> Self {
        Self::At(Instant::now() + span)
    }

    pub(crate) fn remaining(self) -> Duration {
        match self {
            Self::At(instant) => instant.saturating_duration_since(Instant::now()),
            Self::Never => Duration::MAX,
        }
    }

    pub(crate) fn has_passed(self) -> bool {
        self.remaining().is_zero()
    }
}

/// An unoptimised binary on a busy machine would run out of time in tests that are not about time.
/// So a debug build multiplies its limits by `TEST_STIGMERGY_SLOWNESS`. Other builds never read it.
pub(crate) fn scaled(limit: Duration) -> Duration {
    static SLOWNESS: LazyLock<u8> = LazyLock::new(|| {
        let given = env::var("TEST_STIGMERGY_SLOWNESS").ok().and_then(|text| text.parse().ok());
        given.unwrap_or(if cfg!(test) { 5 } else { 1 })
    });
    if cfg!(debug_assertions) { limit * u32::from(*SLOWNESS) } else { limit }
}
