//! The map: a live page of the repository and its marks, served on loopback.
//!
//! The page asks for a pulse twice a second, and for a new view when that has changed. A view is
//! one pass over the live marks, summed into no more tiles than the window has room for.

mod actions;
mod agents;
mod areas;
mod branches;
mod briefing;
mod code;
mod details;
mod files;
mod filter;
mod finding;
mod guard;
mod heat;
mod look;
mod moves;
mod refreshed;
mod routes;
mod selection;
mod tally;
mod tiles;
mod told;
mod top;
mod tree;
mod view;
mod wire;

use std::{
    collections::{HashMap, VecDeque},
    io,
    net::TcpListener,
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use tokio::runtime;

use self::{
    branches::BranchTable, files::Listing, look::BranchLook, moves::Moves, refreshed::Refreshed, tree::Places,
};
use crate::{
    base::{error::Result, time::Millis},
    git::stamp,
    library::TraceStore,
    notes::{area::Area, trace::Trace},
    serve::web::listener::HttpListener,
};

const STOP_TIMEOUT: Duration = Duration::from_millis(50);
/// The page says how old a look is once it has this age, and brings that up to date as often.
const STALE_AFTER: Millis = 10_000;

struct Map {
    store: Arc<TraceStore>,
    /// The name under which the person at the page acts.
    user: String,
    files: OnceLock<Arc<Refreshed<Listing>>>,
    /// The look at this machine's branches, and the look at the remote ones.
    looks: [Arc<Refreshed<BranchLook>>; 2],
    moves: Mutex<Arc<Moves>>,
    /// By holder, the name that each agent last signed with. It outlasts the claim that it was on.
    signatures: Mutex<HashMap<String, String>>,
    /// The notes resolved here, newest first, so that this can be undone.
    resolved: Mutex<VecDeque<Trace>>,
    /// The id of the note that each draft of the page's form has become.
    drafts: Mutex<HashMap<String, String>>,
    has_answered: AtomicBool,
}

impl Map {
    fn files(&self) -> &Arc<Refreshed<Listing>> {
        self.files.get_or_init(|| Listing::follow(self.store.workspace()))
    }

    /// A listed file is itself, even if its name looks like a pattern or a line.
    fn area(&self, text: &str) -> Result<Area> {
        Places::new(&self.files().get().0.tree)
            .exactly(text)
            .map_or_else(|| self.store.workspace().area(text), Ok)
    }

    fn branches(&self) -> BranchTable {
        // The ages are read first, so that a look which has yet to end never passes for one that found nothing.
        let ages = self.looks.each_ref().map(|look| look.age());
        let [own, remote] = self.looks.each_ref().map(|look| look.get().0);
        BranchTable::of([&own, &remote], ages, self.store.workspace().git().is_some())
    }

    /// Differs whenever the view would, other than by fading.
    fn pulse(&self) -> Result<String> {
        let looks = self.looks.each_ref().map(|look| (look.age().map(|age| age / STALE_AFTER), look.get().1));
        Ok(format!("{}.{:x}", self.store.engine.pulse()?, stamp::digest(&(self.files().get().1, looks))))
    }

    /// Called after each answer, so that the disk is looked at only while a page is open. After the first
    /// the browser has yet to draw it, and needs the processor.
    fn look_again(&self) {
        if self.has_answered.swap(true, Ordering::Relaxed) {
            self.files().refresh();
            self.looks.iter().for_each(Refreshed::refresh);
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Serves the page until `stop` is set.
pub(crate) fn serve(
    listener: TcpListener,
    store: TraceStore,
    user: String,
    stop: &AtomicBool,
) -> io::Result<()> {
    let store = Arc::new(store);
    let map = Arc::new(Map {
        looks: BranchLook::follow(&store),
        store,
        user,
        files: OnceLock::new(),
        moves: Mutex::default(),
        signatures: Mutex::default(),
        resolved: Mutex::default(),
        drafts: Mutex::default(),
        has_answered: AtomicBool::default(),
    });
    // The first listing is made while the browser starts.
    let early = map.clone();
    thread::spawn(move || drop(early.files().get()));
    let router = routes::router(map);
    // A browser sends the cookies of every server on localhost, so a request's head can be large.
    HttpListener { router, max_head_bytes: 408 * 1024, stop_timeout: STOP_TIMEOUT, log: |_, _| {} }.run(
        listener,
        runtime::Builder::new_current_thread().max_blocking_threads(8),
        stop,
    )
}
