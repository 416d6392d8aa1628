//! Damaged pages, and saving what is left.

use std::{
    fs::{self, File},
    os::unix::fs::FileExt,
};

use serde_json::{Value, json};

use super::{STORE, actions, assert_sound, records};
use crate::support::{Dir, Run, assert_has};

const PAGE: usize = 4096;
const NOTES: usize = 600;

fn filled() -> (Dir, Vec<u8>) {
    let dir = Dir::repo();
    dir.pipe(&["import", "-"], records(NOTES)).ok();
    let bytes = fs::read(dir.join(STORE)).unwrap();
    (dir, bytes)
}

/// The notes whose text is in these bytes. Their metadata comes right after it.
fn notes_in(bytes: &[u8]) -> Vec<String> {
    let all = (0..NOTES).map(|number| format!("note {number}"));
    all.filter(|note| memchr::memmem::find(bytes, format!("{note}{{}}").as_bytes()).is_some()).collect()
}

fn page_of(bytes: &[u8], number: usize) -> usize {
    memchr::memmem::rfind(bytes, format!("note {number}{{}}").as_bytes()).unwrap() / PAGE * PAGE
}

fn overwrite(dir: &Dir, at: usize, bytes: &[u8]) {
    File::options().write(true).open(dir.join(STORE)).unwrap().write_all_at(bytes, at as u64).unwrap();
}

#[test]
fn a_damaged_page_fails_only_the_calls_that_need_it_until_it_is_mended() {
    let (dir, bytes) = filled();
    let page = page_of(&bytes, 300);
    overwrite(&dir, page, &[0xff; PAGE]);
    let mut server = dir.server(&[]);
    let mut reinforce = |id| server.try_call("reinforce_trace", json!({"trace_id": id, "delta": 0.1}));
    assert_has(&reinforce("id300").unwrap_err(), "it is damaged. Run `stigmergy-mcp doctor`");
    reinforce("id0").unwrap();
    dir.run(&["export"]).fails(1, "it is damaged");
    overwrite(&dir, page, &bytes[page..][..PAGE]);
    reinforce("id300").unwrap();
    assert_eq!(actions(&dir).len(), NOTES);
    assert_sound(&dir);
}

/// Runs the commands in doctor's advice, word for word.
fn follow_doctor(dir: &Dir) {
    let report: Value = serde_json::from_str(&dir.run(&["doctor", "--json"]).stdout).unwrap();
    let mut fixes = report["checks"].as_array().unwrap().iter().filter_map(|finding| finding["fix"].as_str());
    let advice = fixes.find(|fix| fix.contains("what is readable")).unwrap_or_else(|| panic!("{report}"));
    let script = advice.split('`').skip(1).step_by(2).collect::<Vec<_>>().join(" && ");
    let script = script.replace("stigmergy-mcp ", "\"$0\" ");
    let run = Run::of(dir.program("sh").args(["-c", &script, crate::support::BINARY]), b"");
    assert!(run.code == Some(0), "{script}: {run:?}");
}

#[test]
fn doctors_advice_saves_every_trace_outside_the_damage() {
    let (dir, bytes) = filled();
    let mut server = dir.server(&[]);
    server.deposit("a", "in the log");
    server.kill();
    let mut readable = [notes_in(&bytes), vec!["in the log".to_owned()]].concat();
    for page in [0, 200, 260, 500].map(|number| page_of(&bytes, number)) {
        overwrite(&dir, page, &[0; PAGE]);
        let lost = notes_in(&bytes[page..][..PAGE]);
        readable.retain(|note| !lost.contains(note));
    }
    follow_doctor(&dir);
    assert!((NOTES / 2..NOTES).contains(&readable.len()));
    assert_eq!(actions(&dir), readable);
    assert_sound(&dir);
}

#[test]
fn doctors_advice_saves_everything_when_an_index_is_damaged() {
    let (dir, _) = filled();
    let root = "SELECT rootpage FROM sqlite_schema WHERE name = 'notes_by_rank'";
    let page: u32 = super::connect(&dir).query_row(root, [], |row| row.get(0)).unwrap();
    overwrite(&dir, (page as usize - 1) * PAGE, &[0xff; PAGE]);
    follow_doctor(&dir);
    assert_eq!(actions(&dir).len(), NOTES);
    assert_sound(&dir);
}

#[test]
fn doctors_advice_saves_the_start_of_a_file_that_was_cut_short() {
    let (dir, bytes) = filled();
    let kept = &bytes[..page_of(&bytes, 400)];
    dir.write(STORE, kept);
    follow_doctor(&dir);
    assert!(notes_in(kept).len() > NOTES / 2);
    assert_eq!(actions(&dir), notes_in(kept));
}

#[test]
fn importing_a_file_with_any_page_damaged_reports_what_it_could_not_read() {
    let (source, bytes) = filled();
    let mut rng = fastrand::Rng::with_seed(1);
    for page in
        (0..bytes.len()).step_by(PAGE).filter(|page| page / PAGE < 5 || (page / PAGE).is_multiple_of(5))
    {
        let mut damaged = bytes.clone();
        rng.fill(&mut damaged[page..][..PAGE]);
        source.write("damaged.db", damaged);
        let run = source.run(&["import", "damaged.db", "--db", ":memory:", "--json"]);
        let is_whole = run.stdout.contains(&format!("\"added\":{NOTES},"));
        assert!(is_whole || run.stderr.contains("damaged"), "page {page}: {run:?}");
        assert!(run.code == Some(0) || page == 0, "page {page}: {run:?}");
    }
}

#[test]
fn doctors_advice_keeps_an_earlier_rescue_apart() {
    let (dir, bytes) = filled();
    dir.run(&["deposit", "a", "resolved long ago", "--db", "stigmergy.db.saved"]).ok();
    dir.write("stigmergy.db.damaged", "the earlier one");
    overwrite(&dir, page_of(&bytes, 300), &[0; PAGE]);
    follow_doctor(&dir);
    assert!(actions(&dir).iter().all(|action| action.starts_with("note ")));
    assert_eq!(fs::read(dir.join("stigmergy.db.damaged")).unwrap(), b"the earlier one");
}

#[test]
fn doctors_advice_saves_the_originals_database_past_its_damage() {
    let dir = Dir::repo();
    let fill = format!(
        "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {NOTES}) \
         INSERT INTO traces SELECT 'id' || i, 'a', 'note ' || i, '{{}}', 'info', 1, 1e9, '2026-01-02T03:04:05Z', '[]', '{{}}' FROM n"
    );
    crate::original::original_database(&dir).execute_batch(&fill).unwrap();
    let bytes = fs::read(dir.join(STORE)).unwrap();
    let page = page_of(&bytes, 300);
    overwrite(&dir, page, &[0; PAGE]);
    follow_doctor(&dir);
    let (mut readable, lost) = (notes_in(&bytes), notes_in(&bytes[page..][..PAGE]));
    readable.retain(|note| !lost.contains(note));
    assert!((NOTES / 2..NOTES).contains(&readable.len()));
    assert_eq!(actions(&dir), readable);
}
