//! The map: a live page of the repository and its marks, served on loopback.
//!
//! The page asks for a pulse twice a second, and for a new view when that has changed. A view is
//! one pass over the live marks, summed into no more tiles than the window has room for.

mod actions;
mod agents;
mod areas;
mod briefing;
mod code;
mod conflict;
mod files;
mod filter;
mod forecast;
mod guard;
mod heat;
mod moves;
mod refreshed;
mod routes;
mod selection;
mod tally;
mod tiles;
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

pub(crate) use self::{conflict::Conflict, forecast::Forecast, refreshed::Refreshed};
use self::{files::Listing, moves::Moves, tree::Places};
use crate::{
    base::error::Result,
    library::TraceStore,
    notes::{area::Area, trace::Trace},
    serve::web::listener::Listener,
};

const STOP_TIMEOUT: Duration = Duration::from_millis(50);

struct Map {
    store: Arc<TraceStore>,
    /// The name under which the person at the page acts.
    user: String,
    files: OnceLock<Arc<Refreshed<Listing>>>,
    forecast: Arc<Refreshed<Forecast>>,
    moves: Mutex<Arc<Moves>>,
    /// By holder, the name that each agent last signed with. It outlasts the claim that it was on.
    signatures: Mutex<HashMap<String, String>>,
    /// The traces resolved here, newest first, so that this can be undone.
    resolved: Mutex<VecDeque<Trace>>,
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

    /// Differs whenever the view would, other than by fading.
    fn pulse(&self) -> Result<String> {
        Ok(format!("{}.{:x}.{:x}", self.store.engine.pulse()?, self.files().get().1, self.forecast.get().1))
    }

    /// Called after each answer, so that the disk is looked at only while a page is open. After the first
    /// the browser has yet to draw it, and needs the processor.
    fn look_again(&self) {
        if self.has_answered.swap(true, Ordering::Relaxed) {
            self.files().refresh();
            self.forecast.refresh();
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
        forecast: Forecast::follow(store.clone()),
        store,
        user,
        files: OnceLock::new(),
        moves: Mutex::default(),
        signatures: Mutex::default(),
        resolved: Mutex::default(),
        has_answered: AtomicBool::default(),
    });
    // The first listing is made while the browser starts.
    let early = map.clone();
    thread::spawn(move || drop(early.files().get()));
    let router = routes::router(map);
    // A browser sends the cookies of every server on localhost, so a request's head can be large.
    Listener { router, max_head_bytes: 408 * 1024, stop_timeout: STOP_TIMEOUT, log: |_, _| {} }.run(
        listener,
        runtime::Builder::new_current_thread().max_blocking_threads(8),
        stop,
    )
}
