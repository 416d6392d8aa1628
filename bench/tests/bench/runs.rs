//! Saved runs and their exports; and `stats`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;

use crate::support::{Sandbox, failure, peer_flag, stdout};

const SMALL: &str =
    "compare --tasks sequential --agents 2 --arms transcript,summaries,no-sharing --work-tokens 50";

#[test]
fn a_run_is_saved_listed_shown_and_exported() {
    let sandbox = Sandbox::new();
    assert!(failure(&mut sandbox.bench("show")).contains("no runs are saved yet"));
    let shown = stdout(&mut sandbox.bench(&format!("{SMALL} --trials 2")));
    assert!(shown.contains("the mechanism's cost, not a model's behaviour"));

    let id = sandbox.json("runs")[0]["id"].as_str().unwrap().to_owned();
    assert!(stdout(&mut sandbox.bench("runs")).contains(&id));
    assert_eq!(stdout(&mut sandbox.bench(&format!("show {id} --csv run.csv --html run.html"))), shown);
    let csv = sandbox.read("run.csv");
    assert_eq!(csv.lines().map(|line| line.split(',').count()).collect::<Vec<_>>(), [19; 7]);
    assert!(csv.contains("mock,sequential,2,no-sharing,1,false,1,0,6,"), "{csv}");
    let html = sandbox.read("run.html");
    assert!(html.contains("<svg") && html.contains("content transfer") && html.contains("0/2 passed"));
    assert!(!html.contains("src=") && !html.contains("href=") && !html.contains("<script"));
    assert!(failure(&mut sandbox.bench("show nothing")).contains("`stigmergy-bench runs`"));
}

#[test]
fn a_run_cut_off_in_mid_line_resumes_to_the_same_results() {
    let sandbox = Sandbox::new();
    let whole = sandbox.json(&format!("{SMALL} --trials 6 --runs-dir runs"));
    let id = whole["id"].as_str().unwrap();
    let journal = sandbox.read(&format!("runs/{id}.jsonl"));
    let cut = journal.match_indices("{\"outcome\"").nth(4).unwrap().0 + 20;
    fs::write(sandbox.path().join(format!("runs/{id}.jsonl")), &journal[..cut]).unwrap();

    assert!(stdout(&mut sandbox.bench("show --runs-dir runs")).contains("Unfinished: 4 of 18"));
    sandbox.json(&format!("compare --resume {id} --runs-dir runs"));
    assert_eq!(sandbox.json("show --runs-dir runs")["outcomes"], whole["outcomes"]);

    let trials = whole["outcomes"].as_array().unwrap().chunks(3);
    let first_arms: BTreeSet<_> = trials.map(|trial| trial[0]["arm"].as_str()).collect();
    assert!(first_arms.len() > 1, "the arms are run in random order");
    let changed_plan = sandbox.bench(&format!("compare --resume {id} --trials 9")).output().unwrap();
    assert_eq!(changed_plan.status.code(), Some(2));
}

#[test]
fn a_run_resumes_only_with_the_peer_it_began_with() {
    let sandbox = Sandbox::new();
    let began = sandbox.json(&format!("{SMALL} --trials 1 {}", peer_flag()));
    let resume = |flag: &str| sandbox.bench(&format!("compare --resume {} {flag}", began["id"]));
    for flag in ["", "--peer another"] {
        assert!(failure(&mut resume(flag)).contains("give --peer as it was given"));
    }
    stdout(&mut resume(&peer_flag()));
}

#[test]
fn mistyped_paths_are_named_and_hide_no_results() {
    let sandbox = Sandbox::new();
    let output =
        sandbox.bench(&format!("{SMALL} --trials 1 --csv run.csv --html no/run.html")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("mean tokens in a trial"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("can export it again"));
    assert!(failure(&mut sandbox.bench("runs --runs-dir run.csv")).contains("check --runs-dir"));
}

#[test]
fn the_terminal_says_where_savings_against_a_single_agent_are() {
    let sandbox = Sandbox::new();
    let line = "compare --tasks sequential --agents 1 --arms single,tools --trials 1";
    assert!(stdout(&mut sandbox.bench(line)).contains("add `--measure total`"));
    assert!(stdout(&mut sandbox.bench("show --measure total")).contains("saving in total tokens"));
}

#[test]
fn stats_reads_a_file_of_pairs() {
    let sandbox = Sandbox::new();
    let write = |rows: &str| {
        fs::write(sandbox.path().join("pairs.csv"), format!("baseline,treatment\n{rows}")).unwrap()
    };
    write("100,50\n200,100\n300,150\n400,200\n500,250\n600,300\n");
    let result = sandbox.json("stats pairs.csv");
    assert_eq!((&result["median_saving_percent"], &result["ci95"]), (&json!(50.0), &json!([50.0, 50.0])));
    assert_eq!((&result["wilcoxon_p"], &result["verdict"]), (&json!(2.0 / 64.0), &json!("saves")));
    assert!(result["tost_p"].as_f64() > Some(0.9));

    write("100,50\n");
    assert!(stdout(&mut sandbox.bench("stats pairs.csv")).contains("too few trials"));
    write("100,half\n");
    assert!(
        failure(&mut sandbox.bench("stats pairs.csv")).contains("line 2: treatment: `half` is not a number")
    );
}
