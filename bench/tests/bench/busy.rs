//! A small history of pull requests, whose fates on 20 March 2020 are known.

use serde_json::json;

use crate::history::{History, text};
use crate::support::{failure, stdout};

const LINE: &str = "busy repo --day 2020-03-20";

struct Forge(History);

impl Forge {
    /// Opens a pull request on `base`, or adds to it, with a commit that changes one line of a file.
    fn push(&self, number: u32, base: &str, day: u8, (path, line): (&str, usize)) {
        self.0.git(&format!("switch --detach {base}"));
        self.0.set_day(day);
        self.0.commit(
            &format!("Change {path} for {number}"),
            &[(path, &text(&format!("by {number}"), &[line]))],
        );
        self.0.git(&format!("update-ref refs/pull/{number}/head HEAD"));
        self.0.git("switch main");
    }

    fn squash(&self, number: u32, day: u8) {
        self.0.set_day(day);
        self.0.git(&format!("merge --squash refs/pull/{number}/head"));
        self.0.commit(&format!("Land it (#{number})"), &[]);
    }
}

fn history() -> History {
    let forge = Forge(History::new());
    forge.0.set_day(1);
    forge.0.commit("Start", &[("a.txt", &text("", &[]))]);
    forge.push(1, "main", 2, ("stale.txt", 1));
    forge.push(2, "main", 10, ("a.txt", 5));
    forge.push(3, "main", 10, ("a.txt", 5));
    forge.push(4, "main", 11, ("merged.txt", 1));
    forge.push(5, "main", 11, ("open.txt", 1));
    forge.squash(2, 12);
    forge.0.git("merge --no-ff refs/pull/4/head -m Merge");
    forge.push(5, "refs/pull/5/head", 21, ("later.txt", 1));
    forge.squash(5, 22);
    // This one is stacked on work from before the day, but did not exist yet.
    forge.push(6, "refs/pull/3/head", 22, ("stacked.txt", 1));
    (7..15).for_each(|number| forge.push(number, "main", 23, (&format!("new-{number}.txt"), 1)));
    forge.0
}

#[test]
fn the_day_is_rebuilt_as_it_stood() {
    let history = history();
    let report = history.0.json(&format!("{LINE} --keep kept --build-only"));
    assert_eq!([&report["remote_branches"], &report["merged_branches"], &report["worktrees"]], [4, 2, 6]);

    let kept = |line: &str| history.git(&format!("-C ../kept/main {line}"));
    let remote = kept("for-each-ref --format=%(refname:short) refs/remotes/origin/pr-*");
    assert_eq!(remote, "origin/pr-2\norigin/pr-3\norigin/pr-4\norigin/pr-5\n");
    assert_eq!(kept("rev-parse main origin/pr-5"), history.git("rev-parse main~ refs/pull/5/head~"));
    assert_eq!(kept("diff --name-only main work-7"), "new-7.txt\n");
    assert_eq!(history.git("-C ../kept/work-8 status --porcelain"), "?? new-8.txt\n");

    assert!(failure(&mut history.0.bench(&format!("{LINE} --keep kept"))).contains("is in the way"));
    assert!(failure(&mut history.0.bench("busy repo --day 2021-01-01")).contains("no pull request has"));
}

#[test]
fn the_product_lists_what_has_not_landed_and_agrees_with_git() {
    let history = history();
    let report = history.0.json(LINE);
    let (commands, agents) = (&report["commands"], &report["agents"]);
    assert_eq!(commands["merged_listed"], json!({"count": 0, "of": 2}), "{report:#}");
    assert_eq!(commands["unlanded_hidden"], json!({"count": 0, "of": 8}), "{report:#}");
    assert_eq!(commands["disagreements"], json!({"count": 0, "of": 5}), "{report:#}");
    assert!(commands["conflicts_after_a_commit"]["lines"].as_u64() > Some(0));
    for shift in [&agents["cold"], &agents["warm"]] {
        assert_eq!(shift["told_time_ran_out"], json!({"count": 0, "of": 1}), "{report:#}");
        assert_eq!([&shift["after_an_edit"]["hooks"], &shift["failures"]], [&json!(1), &json!([])]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_wrong_forecast_and_a_late_hook_are_reported() {
    let history = history();
    let forecast = json!({"lines": [{"name": "origin/pr-2"}, {"name": "origin/pr-3"}], "conflicts": []});
    let late = json!({"hookSpecificOutput": {"additionalContext": "Not compared: time ran out."}});
    // The detached process would be cut short by a benchmark that did not wait for it.
    let script = format!(
        "case $1 in hook) echo '{late}';; *) echo '{forecast}';; esac
         if [ \"$2\" = --json ]; then (sleep 1; touch ~/waited) >/dev/null 2>&1 & fi
         [ $1 != status ] || [ -e ~/waited ] || exit 2"
    );
    history.0.script("product", &script);
    let printed = stdout(&mut history.0.bench(&format!("{LINE} --server product")));
    for words in [
        "merged branches listed: 1 of 2 (50.0%)\n  origin/pr-2\n",
        "origin/pr-5 (merged later)",
        "origin/pr-3: git {\"a.txt\"}, stigmergy {}",
        "warm: 1 of 1 (100.0%) told that time ran out",
    ] {
        assert!(printed.contains(words), "{words} in {printed}");
    }
}
