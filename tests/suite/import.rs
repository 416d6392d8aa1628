//! `export` and `import`

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::Dir;

fn record(id: &str) -> Value {
    json!({"id": id, "area": "src/a.rs", "action": "Grüße, {x} \"q\"", "agent_id": "a", "trace_type": "info", "intensity": 0.5,
           "decay_hours": 24, "created_at": "2027-01-15T08:00:00.000Z", "tags": ["t"], "metadata": {"k": [1, 2]}})
}

#[test]
fn export_then_import_loses_nothing() {
    let (source, rng) = (Dir::repo(), &mut Rng::with_seed(3));
    let text = |rng: &mut Rng| {
        (0..rng.usize(1..12))
            .map(|_| if rng.bool() { rng.char('\u{1}'..='\u{ff}') } else { rng.char('\u{100}'..) })
            .collect::<String>()
    };
    let mut server = source.server(&[]);
    for number in 0..300 {
        let area = if number % 5 == 0 { "src/a.rs:3".to_owned() } else { format!("a/{}", text(rng)) };
        let trace = server.call(
            "deposit_trace",
            json!({"area": area, "action": text(rng), "agent_id": text(rng), "trace_type": rng.choice(["info", "danger", "attraction"]),
                   "intensity": 0.1 + rng.f64() * 0.9, "decay_hours": 1.0 + rng.f64() * 1e6, "tags": [text(rng), text(rng)],
                   "metadata": {text(rng): [rng.f64(), rng.u64(..)], "z": text(rng)}}),
        );
        if rng.bool() {
            server.call("reinforce_trace", json!({"trace_id": trace["id"], "delta": rng.f64()}));
        }
    }
    let exported = source.run(&["export"]).ok();
    assert_eq!(exported.lines().count(), 300);
    for file in ["-", &source.absolute("stigmergy.db")] {
        let copy = Dir::repo();
        assert_eq!(
            copy.pipe(&["import", file], &exported).ok(),
            "Added 300 notes, updated 0, left 0 unchanged\n"
        );
        assert_eq!(
            copy.pipe(&["import", file], &exported).ok(),
            "Added 0 notes, updated 0, left 300 unchanged\n"
        );
        assert_eq!(copy.run(&["export"]).ok(), exported);
    }
}

#[test]
fn files_are_taken_as_people_save_them() {
    let records = [record("1"), record("2")];
    let [first, second] = &records;
    let lines = format!("{first}\n{second}\n");
    for saved in [
        format!("\u{feff}{first}\r\n\r\n \t\r\n{second}").into_bytes(),
        serde_json::to_vec_pretty(&records).unwrap(),
        format!("{first:#}\n{second:#}\n").into_bytes(),
        format!("{first}{second}").into_bytes(),
        format!("{first},\n{second},\n").into_bytes(),
        format!("\u{feff}[{first},]\r\n\u{feff}[]\u{feff}{second}\r\n\u{1a}").into_bytes(),
        format!("\u{feff}{lines}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        lines.replace("2027-01-15T08:00:00.000Z", "2027-01-15 09:00:00+01:00").into_bytes(),
        lines.replace("\"2027-01-15T08:00:00.000Z\"", "1800000000").replace("0.5", "\"0.5\"").into_bytes(),
    ] {
        let folder = Dir::plain();
        folder.write("saved", saved);
        folder.run(&["import", "saved"]).ok();
        assert_eq!(folder.export(), records);
    }
}

#[test]
fn half_an_emoji_and_very_deep_metadata_are_kept() {
    let (folder, deep) = (Dir::plain(), "[".repeat(100_000) + &"]".repeat(100_000));
    let saved = record("1").to_string().replace("Grüße", r"cut \ud83d").replace("[1,2]", &deep);
    folder.pipe(&["import", "-"], &saved).ok();
    assert!(folder.run(&["export"]).ok().trim_end() == saved.replace(r"\ud83d", "\u{fffd}"));
}

#[test]
fn a_bad_line_is_named_and_nothing_is_imported() {
    let folder = Dir::plain();
    let (good, other) = (record("1"), record("2").to_string());
    for (bad, message) in [
        (other.replace("0.5", "7"), "line 3: intensity must be"),
        (other.replace("2027-01-15T08:00:00.000Z", "01/02/2027"), "line 3: created_at must be"),
        (other.replace("\"action\"", "\"note\""), "line 3: action is required"),
        (other[..40].to_owned(), "line 3: not valid JSON (the object is never closed)"),
        (format!("{good:#}\n{{}}"), "line 22: area is required"),
        ("id,area".to_owned(), "line 3: expected a note"),
        (format!("[{other}"), "line 3: the array is never closed"),
    ] {
        folder.pipe(&["import", "-"], format!("{good}\n\n{bad}\n{good}\n")).fails(1, message);
        assert!(folder.export().is_empty());
    }
    folder.run(&["import", "missing.jsonl"]).fails(1, "cannot read missing.jsonl");
}

#[test]
fn the_copy_touched_later_wins() {
    let (older, mut later) = (record("1"), record("1"));
    later["intensity"] = json!(0.25);
    later["reinforced_at"] = json!("2027-01-16T08:00:00.000Z");
    let mut weakened = later.clone();
    weakened["intensity"] = json!(0.125);
    for order in [[&older, &later, &weakened], [&weakened, &later, &older]] {
        let folder = Dir::plain();
        for copy in order {
            folder.pipe(&["import", "-"], copy.to_string()).ok();
        }
        assert_eq!(folder.export(), [weakened.clone()]);
    }
}
