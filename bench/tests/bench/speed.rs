//! Tiny sizes, to see that every section runs and checks its answers. No test here depends on a time.

use serde_json::{Value, json};

use crate::support::{Sandbox, failure, peer_flag, product, row};

fn speed(flags: &str) -> Value {
    Sandbox::new().json(&format!("speed --samples 5 --seconds 0.2 --loaded 300 {flags}"))
}

fn assert_no_faults(report: &Value, expected_checks: usize) {
    let faults = report["checks"].as_array().unwrap().iter().filter(|check| check["is_fault"] == true);
    assert_eq!(faults.map(|check| &check["value"]).collect::<Vec<_>>(), vec![&json!(0.0); expected_checks]);
}

#[test]
fn calls_and_startup_are_compared_with_the_peer() {
    let report = speed(&format!("--sections calls,startup --sizes 100 {}", peer_flag()));
    let median = |server| {
        row(&report["measurements"], &json!({"name": "gradient", "server": server}))["p50_ms"]
            .as_f64()
            .unwrap()
    };
    let ratio = row(&report["checks"], &json!({"name": "gradient at 100: times faster than the peer"}));
    assert_eq!(ratio["value"], median("peer") / median("stigmergy"));
    assert_eq!(ratio["target"], json!({"at_least": 2.0}));
    row(&report["checks"], &json!({"name": "start: times faster than the peer"}));
}

#[test]
fn hooks_are_timed_with_and_without_a_server() {
    let report = speed("--sections hooks");
    for case in ["no server", "server running"] {
        let name = format!("hook: after a read ({case}) at 300: times --version");
        assert_eq!(row(&report["checks"], &json!({"name": name}))["target"], json!({"at_most": 3.0}));
    }
}

#[test]
fn a_baseline_is_timed_in_the_same_run() {
    let report = speed(&format!("--sections startup --baseline {}", product()));
    let median =
        |server| row(&report["measurements"], &json!({"server": server}))["p50_ms"].as_f64().unwrap();
    let ratio = row(&report["checks"], &json!({"name": "start to tool list at 100: times the baseline"}));
    assert_eq!(ratio["value"], median("stigmergy") / median("baseline"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_baseline_takes_every_sample_too_and_its_cpu_is_compared() {
    let report = speed(&format!("--sections calls --sizes 100 --baseline {}", product()));
    let [ours, theirs] = ["stigmergy", "baseline"]
        .map(|server| row(&report["measurements"], &json!({"name": "gradient", "server": server})));
    assert_eq!(ours["samples"], theirs["samples"]);
    let ratio = row(&report["checks"], &json!({"name": "gradient at 100: times the baseline's CPU"}));
    assert_eq!(ratio["value"], ours["cpu_ms"].as_f64().unwrap() / theirs["cpu_ms"].as_f64().unwrap());
}

#[test]
fn the_forecast_is_timed_beside_a_peer_and_in_a_crowd() {
    let report = speed(
        "--sections forecast,crowd --crowd-files 9 --crowd-worktrees 2 --crowd-branches 3 --peer-hook true",
    );
    let verdicts = "forecast: before an edit (all change it, one conflicts): wrong verdicts";
    assert_eq!(row(&report["checks"], &json!({"name": verdicts}))["value"], 0.0);
    let target = |name| &row(&report["checks"], &json!({"name": name}))["target"];
    assert_eq!(target("forecast: before an edit (all change it): times --version")["at_most"], 10.0);
    assert_eq!(
        target("forecast: before an edit (all change it): times faster than the peer")["at_least"],
        10.0
    );
    assert_eq!(target("crowd: before an edit (none changes the file): ms once warm")["at_most"], 50.0);
}

#[test]
fn the_hooks_around_a_command_are_timed_beside_git_status() {
    let report = speed("--sections commands --crowd-files 20");
    let check = row(&report["checks"], &json!({"name": "commands: slowest hook in ms"}));
    assert_eq!(check["target"]["at_most"], 1000.0);
}

#[test]
fn awkward_stores_give_exact_answers() {
    assert_no_faults(&speed("--sections awkward"), 4);
}

#[test]
fn concurrent_writers_and_bulk_moves_lose_nothing() {
    assert_no_faults(&speed("--sections writers,bulk --writers 3 --sizes 50,200"), 7);
}

#[test]
fn the_fleet_asks_for_a_database() {
    assert!(failure(&mut Sandbox::new().bench("speed --sections fleet")).contains("--db postgres://"));
}
