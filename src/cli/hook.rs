//! `hook`. It always exits 0: some clients take any other code for a refusal.

use std::{
    cell::Cell,
    io,
    io::Read,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Once, OnceLock},
    thread,
    time::{Duration, Instant},
};

use super::{
    args::HookArgs,
    context::{Context, variable},
    output,
};
use crate::{
    advice,
    advice::{
        Hook,
        state::State,
        stores,
        stores::{Store, Stores},
    },
    base::{
        budget::{Budget, scaled},
        error::{Error, Result},
        platform::process,
    },
    clients::event::{Answer, Event, EventKind},
    notes::observation::Guard,
    project::Workspace,
};

/// Payloads carry whole files. One that is larger still is let through unread.
const PAYLOAD_BYTES: u64 = 256 << 20;

/// How long a hook waits for the lock of a store on this machine.
const LOCK_TIMEOUT: Duration = Duration::from_millis(600);

// What the watchdog needs to know.
static START: OnceLock<(Budget, Guard)> = OnceLock::new();
static EVENT: OnceLock<Event> = OnceLock::new();
static STATE: OnceLock<State> = OnceLock::new();
static ASKED_SHARED_STORE: OnceLock<(Instant, State)> = OnceLock::new();
static PRINTED: OnceLock<()> = OnceLock::new();
static SENT: Once = Once::new();

pub(super) fn run(context: &Context, HookArgs { client, guard }: HookArgs) {
    let (budget, _) = *START.get_or_init(|| (Budget::starting_now(), guard));
    // SAFETY: no other thread is running yet.
    unsafe { process::tune_allocator_for_short_life() };
    let payload = crate::clients::payload_from(read_payload());
    // The agent goes on when the budget ends, whatever the store or the disk is doing. An open transaction rolls back.
    let _ = thread::Builder::new().stack_size(128 << 10).spawn(move || {
        thread::sleep(budget.end().remaining());
        give_up();
        std::process::exit(0);
    });
    let handled = catch_unwind(AssertUnwindSafe(|| {
        let Some(mut event) = client.event(&payload) else { return Ok(()) };
        if let Some(home) = std::env::home_dir() {
            event.place_below_parent(&State::of_machine(&home));
        }
        handle(context, EVENT.get_or_init(|| event), guard, budget)
    }));
    match handled {
        Ok(Ok(())) => {}
        Ok(Err(error)) => {
            output::notice(&error.to_string());
            give_up();
        }
        Err(_) => give_up(),
    }
    if let Some(empty) = client.empty_answer(&payload).filter(|_| PRINTED.get().is_none()) {
        let _ = output::print_json(&empty);
    }
}

fn give_up() {
    if let Some((event, (budget, guard))) = EVENT.get().zip(START.get()).filter(|_| !SENT.is_completed()) {
        note_long_wait();
        advice::last_resort(event, *guard, STATE.get(), *budget, send);
    }
}

/// A store that refuses at once costs nothing to ask again. One that is silent would hold up every hook.
fn note_long_wait() {
    if let Some((_, state)) =
        ASKED_SHARED_STORE.get().filter(|(asked, _)| asked.elapsed() > scaled(LOCK_TIMEOUT))
    {
        state.note_outage();
    }
}

/// The first answer is the only one. Gives whether this was it, and it was printed.
fn send(answer: Option<Answer>) -> bool {
    let mut is_printed = false;
    SENT.call_once(|| {
        is_printed = EVENT
            .get()
            .zip(answer)
            .is_some_and(|(event, answer)| output::print_json(&event.output(&answer)).is_ok());
    });
    is_printed && PRINTED.set(()).is_ok()
}

fn read_payload() -> String {
    let (mut input, mut payload) = (io::stdin().lock(), Vec::new());
    if input
        .by_ref()
        .take(PAYLOAD_BYTES)
        .read_to_end(&mut payload)
        .is_ok_and(|size| size as u64 == PAYLOAD_BYTES)
    {
        // The client would see a broken pipe otherwise.
        let _ = io::copy(&mut input, &mut io::sink());
    }
    String::from_utf8(payload)
        .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned())
}

fn handle(context: &Context, event: &Event, guard: Guard, budget: Budget) -> Result<()> {
    let standing = context.locator_in(stores::workspace_of(event)?);
    let Stores { found, refusal } = Stores::of(event, &standing)?;
    stores::announce_directory(event, &standing);
    let answering = Answering { context, event, guard, budget, failure: Cell::new(None) };
    if refusal.is_some() {
        stores::admit_refusal(event, standing.home.as_deref(), |admission| answering.ask(&found, admission));
    } else if found.is_empty() {
        send(invitation(event, &standing.workspace));
    } else {
        answering.ask(&found, None);
    }
    refusal.or(answering.failure.take()).map_or(Ok(()), Err)
}

/// Hooks come with a clone, or with the user's settings, but a store does not.
fn invitation(event: &Event, workspace: &Workspace) -> Option<Answer> {
    let is_due = event.kind == EventKind::Start && event.conversation.len() == 1 && workspace.git().is_some();
    let text =
        "stigmergy-mcp is off in this repository, which has no store. Run `stigmergy-mcp init` to join.";
    is_due.then(|| Answer::Notice(text.to_owned()))
}

struct Answering<'a> {
    context: &'a Context,
    event: &'a Event,
    guard: Guard,
    budget: Budget,
    failure: Cell<Option<Error>>,
}

impl Answering<'_> {
    /// Adds each store's answer to `so_far`, and gives whether the whole was printed. A store must not
    /// count its marks as shown before then, so each is asked while the one before waits to print.
    fn ask(&self, stores: &[Store], mut so_far: Option<Answer>) -> bool {
        let Some((store, rest)) = stores.split_first() else { return send(so_far) };
        let mut is_printed = None;
        let handled = self.ask_one(store, &mut |answer| {
            *is_printed.insert(self.ask(rest, stores::joined(so_far.take(), answer)))
        });
        if let Err(error) = handled {
            self.failure.set(Some(error));
        }
        // With nothing to say, the answer is left open, so that a failure can still be admitted.
        is_printed.unwrap_or_else(|| (!rest.is_empty() || so_far.is_some()) && self.ask(rest, so_far))
    }

    fn ask_one(&self, store: &Store, print: &mut dyn FnMut(Option<Answer>) -> bool) -> Result<()> {
        let Store { locator, location, is_other, may_refuse } = store;
        let (options, is_shared) = (self.context.options()?, location.is_shared());
        let mut options =
            if *is_other && locator.given.is_none() { options.for_another_project() } else { options };
        options.use_saved_token(locator, location);
        let database = &mut options.database;
        (database.create, database.is_for_hook) = (false, true);
        database.timeout = if is_shared { Budget::store_silence() } else { LOCK_TIMEOUT };
        let (now, caller) = (database.clock.now(), options.caller_at(location, locator.workspace.clone()));
        let state = caller.state.clone();
        let _ = state.clone().map(|state| STATE.set(state));
        let open = || {
            if let Some(state) = state.filter(|_| is_shared) {
                if state.is_in_outage() {
                    return Err(Error::unavailable(
                        "the store did not answer a moment ago, so it was not asked",
                    ));
                }
                let _ = ASKED_SHARED_STORE.set((Instant::now(), state));
            }
            options.open_engine(location.clone(), &locator.workspace)
        };
        let guard = if *may_refuse && self.event.can_refuse { self.guard } else { Guard::Off };
        Hook { event: self.event, guard, caller, now, budget: self.budget, variable: &variable }
            .handle(open, print)
            .inspect_err(|_| note_long_wait())
    }
}
