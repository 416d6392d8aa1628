//! What must hold for any input. The library compiles this file only under `cargo fuzz`, because
//! the parsers are private.

use std::{path::Path, sync::LazyLock};

use crate::{
    TraceStore,
    advice::Hook,
    base::budget::Budget,
    clients::{
        CLIENTS, Client, codex,
        edit::{Applied, PatchStyle},
        event::Work,
        patch,
    },
    code::{
        Remains, Revision, Summary, changed_by, comment_lines, content::Content, copies, diff::Diff,
        duplicates, find_moved, functions,
    },
    notes::{
        anchor,
        anchor::{Code, Passage, Place},
        area::{Area, encloses},
        observation::Guard,
        record,
        scope::Scope,
    },
    project::{PathStart, Workspace},
};

static WORKSPACE: LazyLock<Workspace> =
    LazyLock::new(|| Workspace::at(Path::new(env!("CARGO_MANIFEST_DIR")), PathStart::Root).unwrap());

/// Cleaning twice equals cleaning once, and an area is found where it was put.
pub fn area(text: &str) {
    let area = Area::clean(text);
    let again = Area::clean(area.shown());
    assert_eq!((again.shown(), again.key()), (area.shown(), area.key()));
    assert_eq!(
        format!("{}{}", area.path(), area.place()).trim_end_matches('/'),
        area.shown().trim_end_matches('/')
    );
    assert!(area.enclosing_keys().all(|outer| encloses(outer, area.key())));
    assert!(Scope::overlapping(&area).contains(area.key()));
    if let Ok(area) = WORKSPACE.area(text) {
        assert!(!area.shown().is_empty() && !area.shown().contains('\0'));
        assert!(!(area.is_inside() && area.path().split('/').any(|segment| segment == "..")));
    }
}

/// Whatever a client's payload is taken to mean, the rules can answer it.
pub fn payload(text: &str) {
    CLIENTS.into_iter().for_each(|client| answer(client, text));
}

/// The same for a patch, which must also apply to what follows a NUL, or be turned down.
pub fn patch(text: &str) {
    let (text, file) = text.split_once('\0').unwrap_or((text, ""));
    let mut work = Work::default();
    patch::add_edits(text, PatchStyle::Strict, str::to_owned, &mut work);
    for edit in &work.edits {
        if let Applied::Written(after) = edit.apply(Some(file.as_bytes())) {
            assert!(str::from_utf8(&after).is_ok());
        }
    }
    after_tool("apply_patch", text);
}

/// The same for a shell command and git's arguments in it, in either dialect.
pub fn shell(text: &str) {
    crate::clients::shell::work(
        text,
        crate::clients::shell::Dialect::PowerShell,
        Path::new(env!("CARGO_MANIFEST_DIR")),
        "",
    );
    after_tool("Bash", text);
}

fn after_tool(tool: &str, command: &str) {
    let payload = serde_json::json!({"session_id": "s", "hook_event_name": "PostToolUse", "tool_name": tool,
        "tool_input": {"command": command}});
    answer(&codex::CLIENT, &payload.to_string());
}

fn answer(client: &Client, payload: &str) {
    static STORE: LazyLock<TraceStore> = LazyLock::new(|| TraceStore::open(":memory:").unwrap());
    let Some(event) = client.event(payload) else { return };
    let hook = Hook {
        event: &event,
        guard: Guard::Once,
        caller: STORE.caller.clone(),
        now: 0,
        budget: Budget::starting_now(),
        variable: &|_| None,
    };
    let print = |answer: Option<_>| {
        assert!(answer.is_none_or(|answer| event.output(&answer).is_object()));
        true
    };
    hook.handle(|| Ok(STORE.engine.clone()), print).unwrap();
}

/// NULs part a file before a change, the same after it, and another that uses it. In each language, a file that
/// did not change removes nothing, and a copy or a use that breaks is on one of the other's lines.
pub fn uses(text: &str) {
    let mut parts = text.split('\0');
    let [before, after, using] = [(); 3].map(|()| parts.next().unwrap_or_default());
    for ending in "c cs dart ex go js java lua pl php py rb rs sh swift zig".split(' ') {
        let path = format!("a.{ending}");
        let revision = |before: &str, after: &str| Revision {
            path: &path,
            before: Content::of(before.as_bytes()),
            after: Content::of(after.as_bytes()),
        };
        assert!(Summary::of(&revision(before, before)).removals.is_empty());
        let (removing, other) = (revision(before, after), format!("b.{ending}"));
        assert!(duplicates(&removing, &removing).is_empty());
        for [_, copy] in copies(&removing, &Revision { path: &other, ..revision("", using) }) {
            assert!((1..=using.lines().count()).contains(&copy.line));
        }
        let (all, diff) =
            (functions(&path, before.as_bytes()), Diff::new(before.as_bytes(), after.as_bytes()));
        for function in diff.hunks.iter().flat_map(|hunk| changed_by(&all, &diff, hunk)).take(4) {
            let moved = find_moved(function, before.as_bytes(), &other, using.as_bytes());
            assert!(moved.is_none_or(|moved| moved.name == function.name));
        }
        assert!(comment_lines(&path, before.as_bytes()).len() <= before.lines().count());
        for removal in Summary::of(&removing).removals.iter().take(4) {
            let mut remains = Remains::default();
            remains.add(removal, &removing);
            let _ = (removal.holding(using.as_bytes()), removal.is_replaced_in(&removing));
            for path in [&path, &other] {
                let found = removal.breaks(&Revision { path, ..revision("", using) }, &remains);
                assert!(found.is_none_or(|found| (1..=using.lines().count()).contains(&found.line)));
            }
        }
    }
}

/// NULs part a place or a stored anchor, the file that a note was left on, and that file later. A new anchor
/// survives being stored, and no anchor is found outside the file.
pub fn anchor(text: &str) {
    let mut parts = text.splitn(3, '\0');
    let [given, then, now] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let (place, code) = (Place::parse(given), Code::new("a.rs", now.into()));
    let made = place.as_ref().and_then(|place| Passage::at(place, &Code::new("a.rs", then.into())));
    let stored = made.map(|it| anchor::Anchor::parse(&anchor::Anchor::Passage(it).to_text()).unwrap());
    let found = match stored.or_else(|| anchor::Anchor::parse(given)) {
        Some(anchor::Anchor::Passage(passage)) => Vec::from_iter(passage.locate(place.as_ref(), &code).lines),
        Some(anchor::Anchor::File(written)) => written.lines_in(&code).collect(),
        None => Vec::new(),
    };
    assert!(found.iter().all(|lines| *lines.end() as usize <= now.split('\n').count()));
}

/// Whatever a remote holds as its notes and tombstones is written back in a form that loses nothing more.
pub fn sync(bytes: &[u8]) {
    use crate::sync::format::{RemoteNotes, SyncFiles};
    let read = |files: &SyncFiles| RemoteNotes::read(files, &Area::clean, 2_000_000_000_000);
    let Ok(first) = read(&SyncFiles { notes: bytes.to_vec(), tombstones: bytes.to_vec() }) else { return };
    let written = first.write().unwrap();
    let again = read(&written).unwrap().write().unwrap();
    assert_eq!(written.named(), again.named());
}

/// Whatever is imported is exported as JSON, which imports as the same trace.
pub fn import(bytes: &[u8]) {
    let _ = record::read_all(bytes, &Area::clean, |trace, _| {
        assert!((0.0..=1.0).contains(&trace.decay.strength(0)) && trace.decay.rank().is_finite());
        let exported = record::write(&trace);
        assert!(!exported.contains('\n'));
        let (again, unknown) = record::read(&exported, &Area::clean).unwrap();
        assert_eq!((record::write(&again), unknown), (exported, Vec::new()));
        Ok(())
    });
}
