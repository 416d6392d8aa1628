//! `demo --map`: a team at work in a scratch repository, through the same rules as any other.

use std::{
    fs,
    path::Path,
    sync::atomic::Ordering,
    thread,
    time::{Duration, SystemTime},
};

use serde_json::json;

use super::scratch::Scratch;
use crate::{
    advice::Hook,
    base::{budget::Budget, time},
    cli::{
        context::Context,
        failure::{Failure, Outcome},
        interrupt::Interrupt,
        map,
        map::MapArgs,
        output,
    },
    clients::claude,
    library::{OpenOptions, TraceStore},
    notes::{agent_id::AgentId, claim::Claim, deposit::Deposit, observation::Guard},
};

/// Each name and its branch. The first is a person, in the main worktree, whom no hook reports.
const TEAM: [(&str, &str); 6] = [
    ("maya", "main"),
    ("passkeys", "feat/passkeys"),
    ("refunds", "feat/refunds"),
    ("checkout", "feat/one-page"),
    ("search", "perf/reindex"),
    ("tests", "fix/flaky"),
];

/// A file that the story deletes.
const DOOMED: &str = "api/orders/legacy.ts";

const PRICING: (&str, &str) = (
    "api/orders/pricing.ts",
    "\
import { Money } from \"../billing/money\";
import { taxOn } from \"../billing/tax\";

export function total(order: Order) {
  const goods = sum(order.items);
  const tax = taxOn(goods);
  return goods.plus(tax);
}

export function sum(items: Item[]) {
  return Money.sum(items.map(price));
}
",
);

/// One member renames this function while another begins to call it.
const LIMITS: (&str, &str) = ("api/http/limits.ts", "export function throttleUser(id: string) {\n}\n");

const PAUSE: Duration = Duration::from_secs(6);

pub(in crate::cli) fn run(context: &Context, args: &MapArgs) -> Outcome {
    let interrupt = Interrupt::catch()?;
    let paths = lines(include_str!("shop.txt")).flat_map(|line| {
        let (folder, names) = line.split_once(' ').unwrap_or_default();
        names.split(' ').map(move |name| format!("{folder}/{name}"))
    });
    let files = paths.chain([DOOMED.to_owned()]).map(|path| {
        // Each member has a line of every other file to change, so that only the story's conflicts arise.
        let plain = TEAM.map(|(name, _)| format!("// {name}\n\n")).concat();
        let content = [PRICING, LIMITS].into_iter().find(|(known, _)| *known == path);
        let content = content.map_or_else(|| format!("// {path}\n{plain}"), |(_, code)| code.to_owned());
        (path, content)
    });
    let scratch = Scratch::of("shop", &TEAM.map(|(_, branch)| branch), files)?;
    let (later, past): (Vec<_>, Vec<_>) =
        lines(include_str!("story.txt")).partition(|line| line.starts_with('+'));
    past.into_iter().try_for_each(|line| play(&scratch, line))?;
    output::notice("this is a scratch repository with a made-up team. It is deleted when you stop.");
    let store = open(&scratch, TEAM[0].1, Duration::ZERO)?;
    thread::scope(|scope| {
        let player = scope.spawn(|| {
            for line in later {
                thread::park_timeout(PAUSE);
                if interrupt.0.load(Ordering::Relaxed) || play(&scratch, line).is_err() {
                    break;
                }
            }
        });
        let shown = map::show(context, args, store, &interrupt);
        interrupt.0.store(true, Ordering::Relaxed);
        player.thread().unpark();
        shown
    })
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.starts_with('#'))
}

/// The store as it is seen from a worktree, some time ago.
fn open(scratch: &Scratch, branch: &str, ago: Duration) -> Outcome<TraceStore> {
    let options =
        OpenOptions::new().directory(scratch.worktree(branch)).clock(move || SystemTime::now() - ago);
    Ok(options.open(scratch.worktree(TEAM[0].1).join(".git/stigmergy.db"))?)
}

fn replace(file: &Path, (old, new): (&str, &str), ago: Duration) -> std::io::Result<()> {
    fs::write(file, fs::read_to_string(file)?.replacen(old, &new.replace("\\n", "\n"), 1))?;
    fs::File::options().write(true).open(file)?.set_modified(SystemTime::now() - ago)
}

fn play(scratch: &Scratch, line: &str) -> Outcome {
    let unreadable = || Failure::Failed(format!("the demo's story has a bad line: {line}"));
    let mut columns = line.split('|').map(str::trim);
    let [minutes, name, deed, area, details, text] =
        std::array::from_fn(|_| columns.next().unwrap_or_default());
    let (_, branch) = TEAM.into_iter().find(|(member, _)| *member == name).ok_or_else(unreadable)?;
    let ago = Duration::from_mins(minutes.parse().unwrap_or(0));
    let mut store = open(scratch, branch, ago)?;
    let session = format!("{:x}", xxhash_rust::xxh3::xxh3_64(name.as_bytes()));
    if name != TEAM[0].0 {
        store.caller = store.caller.in_conversation(AgentId::conversation([session.as_str()]));
    }
    let file = scratch.worktree(branch).join(area);
    let (own, changed) = (format!("// {name}"), format!("// {name} was here"));
    match deed {
        "claim" => drop(store.claim(&Claim::new(area, name).action(text))?),
        "remove" => fs::remove_file(file)?,
        "commit" => scratch.commit_as_of(branch, &text.replace("\\n", "\n"), ago)?,
        "edit" if name == TEAM[0].0 => replace(&file, (&own, &changed), ago)?,
        "edit" => {
            replace(&file, text.split_once(" => ").unwrap_or((&own, &changed)), ago)?;
            let payload = json!({
                "session_id": session,
                "hook_event_name": "PostToolUse",
                "tool_name": "Edit",
                "tool_input": {"file_path": area},
            });
            let event = &claude::CLIENT.event(&payload.to_string()).ok_or_else(unreadable)?;
            let (caller, now) = (store.caller, time::from_system(SystemTime::now() - ago));
            Hook {
                event,
                guard: Guard::Off,
                caller,
                now,
                budget: Budget::starting_now(),
                variable: &|_| None,
            }
            .handle(|| Ok(store.engine), |_| true)?;
        }
        kind => {
            let mut details = details.split(' ');
            let mut number = || details.next().and_then(|number| number.parse().ok()).ok_or_else(unreadable);
            let deposit =
                Deposit::new(area, text, name, kind.parse()?).intensity(number()?).decay_hours(number()?);
            store.deposit(deposit.tags(details.flat_map(|tags| tags.split(','))))?;
        }
    }
    Ok(())
}
