use stigmergy_mcp::{Deposit, ErrorKind, Gradient, Sense, TraceType};

use crate::support::{assert_has, on_each_database};

fn note(area: &str) -> Deposit {
    Deposit::new(area, "note", "a", TraceType::Info)
}

on_each_database!(strength_follows_the_formula_and_never_exceeds_intensity, |database| {
    let (store, clock) = database.store();
    store.deposit(note("a").intensity(0.8).decay_hours(10.0)).unwrap();
    let strength = || store.sense(&Sense::new("a")).unwrap()[0].effective_intensity();
    clock.advance_hours(5.0);
    assert_eq!(strength(), 0.8 * (-0.5_f64).exp());
    clock.advance_hours(-500.0);
    assert_eq!(strength(), 0.8);
});

on_each_database!(only_a_positive_delta_restarts_decay, |database| {
    let (store, clock) = database.store();
    let trace = store.deposit(note("a")).unwrap();
    clock.advance_hours(24.0);
    let weakened = store.reinforce(trace.id(), -0.25).unwrap();
    assert_eq!((weakened.reinforced_at(), weakened.effective_intensity()), (None, 0.25 * (-1.0_f64).exp()));
    store.reinforce(trace.id(), 1.0).unwrap();
    let read = &store.sense(&Sense::new("a")).unwrap()[0];
    assert_eq!((read.effective_intensity(), read.created_at()), (1.0, trace.created_at()));
    assert!(read.reinforced_at() > Some(read.created_at()));
});

on_each_database!(faded_traces_stay_until_a_deposit_prunes_a_thousand, |database| {
    let (store, clock) = database.store();
    let ids: Vec<_> =
        (0..1003).map(|_| store.deposit(note("a").decay_hours(0.01)).unwrap().id().to_owned()).collect();
    clock.advance_hours(0.1);
    let count = || store.sense(&Sense::new("a").min_intensity(0.0).limit(5000)).unwrap().len();
    assert_eq!(count(), 1003);
    assert!(store.gradient(&Gradient::new(".")).unwrap().is_empty());
    store.reinforce(&ids[0], 0.1).unwrap();
    store.deposit(note("b")).unwrap();
    assert_eq!(count(), 3);
    assert_eq!((store.prune().unwrap(), count()), (2, 1));
});

on_each_database!(replacing_an_unknown_trace_deposits_nothing, |database| {
    let (store, _) = database.store();
    let old = store.deposit(note("a")).unwrap();
    assert_eq!(store.deposit(note("b").replaces("missing")).unwrap_err().kind(), ErrorKind::NotFound);
    let new = store.deposit(note("c").replaces(old.id())).unwrap();
    let left = store.sense(&Sense::new(".")).unwrap();
    // The debug form holds every field, also those that no reply shows.
    assert_eq!(format!("{left:?}"), format!("{:?}", [new]));
});

on_each_database!(an_ambiguous_prefix_changes_nothing, |database| {
    let (store, _) = database.store();
    let ids: Vec<_> = (0..10).map(|_| store.deposit(note("a")).unwrap().id().to_owned()).collect();
    let shared =
        ids.iter().map(|id| &id[..1]).find(|first| ids.iter().filter(|id| id.starts_with(first)).count() > 1);
    assert_has(&store.reinforce(shared.unwrap(), 0.5).unwrap_err().to_string(), "ambiguous");
    assert!(store.sense(&Sense::new("a")).unwrap().iter().all(|trace| trace.intensity() == 0.5));
});

on_each_database!(limits_are_refused_by_name_and_their_edges_pass, |database| {
    let nested = |levels: usize| format!("{}1{}", r#"{"a":"#.repeat(levels), "}".repeat(levels));
    let sized = |area: usize, action: usize, agent: usize| {
        Deposit::new("x".repeat(area), "x".repeat(action), "x".repeat(agent), TraceType::Info)
    };
    let (store, _) = database.store();
    store.deposit(sized(1024, 16384, 256).tags(vec!["x".repeat(128); 64]).metadata_json(nested(32))).unwrap();
    for (field, deposit) in [
        ("area", sized(1025, 1, 1)),
        ("area", note(" ")),
        ("area", note("a\0b")),
        ("area", note("file:///a%00b")),
        ("action", sized(1, 16385, 1)),
        ("action", sized(1, 0, 1)),
        ("agent_id", sized(1, 1, 257)),
        ("tags", note("a").tags(vec!["x"; 65])),
        ("tags", note("a").tags(["x".repeat(129)])),
        ("metadata", note("a").metadata_json(nested(33))),
        ("metadata", note("a").metadata_json(format!(r#"{{"a":"{}"}}"#, "x".repeat(65536)))),
        ("metadata", note("a").metadata_json(r#"{"a":"\u0000"}"#)),
        ("metadata", note("a").metadata_json("[]")),
        ("intensity", note("a").intensity(f64::NAN)),
        ("decay_hours", note("a").decay_hours(0.0)),
        ("decay_hours", note("a").decay_hours(f64::INFINITY)),
    ] {
        let error = store.deposit(deposit).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Invalid);
        assert_has(&error.to_string(), field);
    }
    assert_has(&store.sense(&Sense::new("a").also(vec!["b"; 256])).unwrap_err().to_string(), "256");
    assert_eq!(store.sense(&Sense::new(".")).unwrap().len(), 1);
});
