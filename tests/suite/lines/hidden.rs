//! What an agent hears of taken numbers and doubled code, which git lets through.

use serde_json::json;

use super::project;
use crate::{
    hooks::Agent,
    support::{Dir, assert_has},
};

/// Two agents, each in a worktree of a project that has these files.
fn two_agents(files: &[(&str, &str)]) -> (Dir, Agent, Agent) {
    let repo = project();
    files.iter().for_each(|(path, text)| repo.write(path, text));
    repo.commit();
    repo.make_store();
    let [first, second] = ["a", "b"].map(|name| Agent::new(&repo.worktree(name), name));
    (repo, first, second)
}

impl Agent {
    /// Writes a file whatever the answer, and gives all that the agent is told.
    fn saves(&self, path: &str, text: &str) -> String {
        let input = json!({"file_path": path, "content": text});
        let before = self.tool("PreToolUse", "Write", input.clone());
        self.dir.write(path, text);
        before + &self.tool("PostToolUse", "Write", input)
    }
}

#[test]
fn of_two_agents_that_take_one_number_only_the_later_is_asked_to_change() {
    let (repo, first, second) = two_agents(&[("db/001_users.sql", "1\n"), ("db/002_roles.sql", "2\n")]);
    repo.worktree("c").write("db/004_tags.sql", "4\n");
    assert_eq!(first.saves("db/003_orders.sql", "3\n"), "");
    std::thread::sleep(std::time::Duration::from_millis(30));
    let refusal = second.saves("db/003_stock.sql", "3 again\n");
    for part in ["DENY", "db/003_orders.sql on a (", "db/005_stock.sql"] {
        assert_has(&refusal, part);
    }
    assert_eq!([second.finish(false), first.event("UserPromptSubmit")], ["", ""]);
    assert_eq!(first.saves("db/003_orders.sql", "3, edited\n") + &first.finish(false), "");
    assert_eq!(second.saves("db/005_free.sql", "5\n"), "");
}

#[test]
fn a_second_child_of_one_revision_is_refused() {
    let migration = |own: &str, parent: &str| format!("revision = '{own}'\ndown_revision = {parent}\n");
    let (_repo, first, second) = two_agents(&[("versions/ab12_start.py", &migration("ab12", "None"))]);
    first.saves("versions/cd34_tags.py", &migration("cd34", "'ab12'"));
    let refusal = second.saves("versions/ef56_notes.py", &migration("ef56", "'ab12'"));
    assert!(refusal.starts_with("DENY") && refusal.contains("must follow cd34"), "{refusal}");
}

#[test]
fn one_name_that_both_add_is_told_and_two_names_are_not() {
    let base = String::from_iter((0..8).map(|at| format!("def step_{at}():\n    return {at}\n\n\n")));
    let with = |name: &str, body: &str, at: u8| {
        base.replace(
            &format!("def step_{at}"),
            &format!("def {name}(key):\n    return {body}\n\n\ndef step_{at}"),
        )
    };
    let (_repo, first, second) = two_agents(&[("steps.py", &base)]);
    first.saves("steps.py", &with("find_step", "STEPS[key]", 1));
    assert_eq!(second.saves("steps.py", &with("name_step", "str(key)", 6)), "");
    let told = second.saves("steps.py", &with("find_step", "str(key)", 6));
    assert!(told.contains("also adds find_step, at steps.py:5") && !told.contains("DENY"), "{told}");
}

#[test]
fn one_helper_in_two_files_is_told() {
    let helper = "def count_in_words(count, noun):\n    if count == 1:\n        return 'one ' + noun\n    return f'{count} {noun}s'\n";
    let (_repo, first, second) = two_agents(&[("cart.py", "import os\n"), ("stock.py", "import os\n")]);
    first.saves("cart.py", helper);
    assert_has(&second.saves("stock.py", helper), "count_in_words at cart.py:1, which is nearly the same");
    assert_eq!(second.finish(false), "");
}

#[test]
fn a_new_required_field_meets_a_new_literal() {
    let record = |fields: &str| format!("pub struct Crate {{\n    pub depth: u32,\n{fields}}}\n");
    let (_repo, first, second) =
        two_agents(&[("boxes.rs", &record("")), ("dock.rs", "use crate::boxes::Crate;\n")]);
    first.saves("boxes.rs", &record("    pub is_sealed: bool,\n"));
    let told = second.saves(
        "dock.rs",
        "use crate::boxes::Crate;\n\npub fn small() -> Crate {\n    Crate { depth: 1 }\n}\n",
    );
    assert_has(&told, "adds the required field is_sealed");
}
