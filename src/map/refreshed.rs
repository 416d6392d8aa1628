//! A slow look at the disk, repeated in the background for as long as someone asks for its result.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

use super::locked;
use crate::base::time::Millis;

const MIN_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(10);

pub(super) struct Refreshed<T> {
    look: Box<dyn Fn() -> T + Send + Sync>,
    /// The pause after a look is this many times as long as the look took, within the two limits.
    pause_factor: u32,
    latest: Mutex<Latest<T>>,
}

struct Latest<T> {
    value: Arc<T>,
    version: u64,
    /// When the look that gave it began. The value that stands before any look has no such time.
    began: Option<Instant>,
    /// When to look again; `None` while that is under way.
    due: Option<Instant>,
}

impl<T: Hash + Send + Sync + 'static> Refreshed<T> {
    /// `first` stands until a look has ended.
    pub(super) fn new(
        first: T,

        pause_factor: u32,
        look: impl Fn() -> T + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self {
            look: Box::new(look),
            pause_factor,
            latest: Mutex::new(Latest::of(first, Duration::ZERO)),
        })
    }

    /// The latest result, and a number that changes when it does.
    pub(super) fn get(&self) -> (Arc<T>, u64) {
        let latest = locked(&self.latest);
        (latest.value.clone(), latest.version)
    }

    pub(super) fn age(&self) -> Option<Millis> {
        locked(&self.latest).began.map(|began| began.elapsed().as_millis() as Millis)
    }

    /// Starts the next look, if one is due.
    pub(super) fn refresh(self: &Arc<Self>) {
        if locked(&self.latest).due.take_if(|due| *due <= Instant::now()).is_none() {
            return;
        }
        let this = self.clone();
        thread::spawn(move || {
            let (started, value) = (Instant::now(), (this.look)());
            let fresh =
                Latest::of(value, (started.elapsed() * this.pause_factor).clamp(MIN_PAUSE, MAX_PAUSE));
            *locked(&this.latest) = Latest { began: Some(started), ..fresh };
        });
    }
}

impl<T: Hash> Latest<T> {
    fn of(value: T, pause: Duration) -> Self {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        Self {
            value: Arc::new(value),
            version: hasher.finish(),
            began: None,
            due: Some(Instant::now() + pause),
        }
    }
}
