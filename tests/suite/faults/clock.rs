//! The clock jumps forward or back.

use stigmergy_mcp::{Claim, Deposit, Sense, TraceStore, TraceType};

use crate::support::{Clock, Dir, on_each_database};

const YEAR: f64 = 365.0 * 24.0;

fn strengths(store: &TraceStore) -> Vec<f64> {
    let all = store.sense(&Sense::new(".").min_intensity(0.0)).unwrap();
    all.iter().map(|trace| trace.effective_intensity()).collect()
}

on_each_database!(strengths_stay_within_0_and_1, |database| {
    let (store, clock) = database.store();
    let deposit = |hours| Deposit::new("a", "x", "a", TraceType::Danger).intensity(1.0).decay_hours(hours);
    let traces = [f64::MIN_POSITIVE, 0.001, 24.0, f64::MAX].map(|it| store.deposit(deposit(it)).unwrap());
    for jump in [-1.0, -50.0 * YEAR, 5000.0 * YEAR, -9000.0 * YEAR, 1e-6, 57.0 * YEAR] {
        clock.advance_hours(jump);
        let mut found = strengths(&store);
        assert_eq!(found.len(), traces.len());
        found.extend(traces.iter().map(|it| store.reinforce(it.id(), 0.5).unwrap().effective_intensity()));
        assert!(found.iter().all(|strength| (0.0..=1.0).contains(strength)), "{jump}: {found:?}");
        assert!(store.brief(&Sense::new("a"), 600).unwrap().contains("by a"));
    }
});

on_each_database!(a_jump_that_is_undone_loses_nothing, |database| {
    let (store, clock) = database.store();
    store.deposit(Deposit::new("a", "x", "a", TraceType::Info)).unwrap();
    assert!(store.claim(&Claim::new("a", "alice")).unwrap().granted());
    clock.advance_hours(YEAR);
    assert!(strengths(&store)[0] < 1e-9);
    clock.advance_hours(-2.0 * YEAR);
    assert_eq!(strengths(&store), [0.5]);
    assert!(!store.claim(&Claim::new("a", "bob")).unwrap().granted());
});

on_each_database!(deposits_under_a_wrong_clock_prune_nothing_until_it_has_held_for_a_week, |database| {
    for jump in [3.0, 60.0 * 24.0, 50.0 * YEAR] {
        let (store, clock) = database.store();
        let deposit =
            |area| store.deposit(Deposit::new(area, "x", "a", TraceType::Info).decay_hours(0.5)).unwrap();
        let is_kept = || !store.sense(&Sense::new("first").min_intensity(0.0)).unwrap().is_empty();
        let work_for_days = |days| {
            for _ in 0..days {
                deposit("later");
                deposit("later");
                clock.advance_hours(24.0);
            }
        };
        deposit("first");
        clock.advance_hours(jump);
        work_for_days(6);
        clock.advance_hours(-jump - 6.0 * 24.0);
        deposit("later");
        assert_eq!(store.sense(&Sense::new("first")).unwrap()[0].effective_intensity(), 0.5, "{jump}");
        work_for_days(15);
        assert!(!is_kept(), "{jump}");
    }
});

#[test]
fn a_store_from_before_the_trusted_time_starts_from_its_newest_note() {
    let (dir, clock) = (Dir::plain(), Clock::new());
    let store = clock.options().open(dir.join(super::STORE)).unwrap();
    let deposit = || store.deposit(Deposit::new("a", "x", "a", TraceType::Info)).unwrap();
    deposit();
    super::connect(&dir).execute("DELETE FROM requests", []).unwrap();
    clock.advance_hours(YEAR);
    deposit();
    deposit();
    assert_eq!(strengths(&store).len(), 3);
}

#[test]
fn a_wrong_clock_ends_no_tombstone_or_weakening() {
    let (dir, clock) = (Dir::plain(), Clock::new());
    let store = clock.options().open(dir.join(super::STORE)).unwrap();
    for _ in 0..2 {
        let trace = store.deposit(Deposit::new("a", "x", "a", TraceType::Info)).unwrap();
        store.reinforce(trace.id(), -0.1).unwrap();
        store.resolve(trace.id()).unwrap();
        clock.advance_hours(3.0 * YEAR);
    }
    let count = "SELECT (SELECT count(*) FROM tombstones) + (SELECT count(*) FROM weakenings)";
    assert_eq!(super::connect(&dir).query_row(count, [], |row| row.get(0)), Ok(4));
}

on_each_database!(a_reinforcement_is_never_dated_before_its_note_unless_that_is_days_ahead, |database| {
    let (store, clock) = database.store();
    let trace = store.deposit(Deposit::new("a", "x", "a", TraceType::Info)).unwrap();
    let reinforced_after = |hours| {
        clock.advance_hours(hours);
        store.reinforce(trace.id(), 0.1).unwrap().reinforced_at().unwrap()
    };
    assert!(reinforced_after(-1.0) > trace.created_at());
    assert!(reinforced_after(-48.0) < trace.created_at());
});
