use serde_json::json;

use crate::history::History;

fn function(name: &str, last_line: &str) -> String {
    let steps: String = (1..=6).map(|step| format!("    let {name}_{step} = weight * {step};\n")).collect();
    format!("pub fn {name}(weight: u32) -> Parcel {{\n{steps}    {last_line}\n}}\n\n")
}

/// Rust code with a sequence, and one merge whose sides take the same number.
fn history() -> History {
    let history = History::new();
    let parcel = "pub struct Parcel {\n    pub weight: u32,\n}\n\n".to_owned()
        + &function("pack_parcel", "Parcel { weight }")
        + &function("repack_parcel", "pack_parcel(weight)");
    let depot =
        function("ship_parcel", "repack_parcel(weight)") + &function("send_parcel", "ship_parcel(weight)");
    history.commit("Start", &[("src/parcel.rs", &parcel), ("src/depot.rs", &depot)]);
    let migrate = |name: &str| history.commit("Migrate", &[(&format!("db/{name}.sql"), name)]);
    ["001_users", "002_parcels", "003_depots"].into_iter().for_each(migrate);
    history.git("switch --create topic");
    migrate("004_routes");
    history.git("switch main");
    migrate("004_prices");
    history.git("merge topic -m Merge");
    history
}

#[test]
fn check_finds_the_taken_number_and_every_plant() {
    let report = history().0.json("hidden repo --plants 1");
    assert_eq!(report["merges"]["number"], json!({"count": 1, "of": 1}), "{report:#}");
    assert_eq!(report["commits"]["any_that_fails_check"], json!({"count": 0, "of": 5}), "{report:#}");
    assert_eq!(report["repositories"][0]["plants_missed"], json!([]));
}

#[test]
#[cfg(unix)]
fn only_the_right_kind_in_the_right_file_finds_a_plant() {
    let history = history();
    let finding =
        |kind, path| json!({"kind": kind, "path": path, "between": [], "detail": "in src/depot.rs too"});
    let findings = [finding("markers", "src/parcel.rs"), finding("number", "elsewhere")];
    let answer = json!({"ok": false, "findings": findings});
    history.0.script("product", &format!("[ $2 = --help ] || {{ echo '{answer}'; exit 1; }}"));

    let report = history.0.json("hidden repo --plants 1 --server product --findings findings.md");
    let plants = report["plants_found"].as_object().unwrap();
    assert_eq!(plants.len(), 10);
    for (fault, share) in plants {
        assert_eq!(*share, json!({"count": usize::from(fault == "markers"), "of": 1}), "{fault}");
    }
    assert_eq!(report["merges"]["markers"], json!({"count": 1, "of": 1}));
    assert_eq!(report["commits"]["copy"], json!({"count": 0, "of": 5}));
    assert!(history.0.read("findings.md").contains("# markers: 6 of 6"));
}
