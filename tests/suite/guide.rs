//! Follows the guide, and holds it to what the program says. `INSTA_UPDATE=always` rewrites its outputs.
//!
//! A `sh` block must succeed. A `console` block is a person's commands with their output. A `diff` block is agents'
//! tool calls with the hooks' answers. The `python` block is the file that the agents start from.

use std::{collections::HashSet, env, fs, path::Path};

use serde_json::{Value, json};

use crate::support::{BINARY, Dir, Run, assert_has};

const ANSWER: &str = "│";
const HOME: &str = "/home/me";

struct Walk {
    shop: Dir,
    started: HashSet<String>,
    calls: usize,
    /// The ids of commits and notes differ in each run, so each real one has a stand-in on the page.
    ids: Vec<(String, String)>,
}

impl Walk {
    fn new() -> Self {
        let shop = Dir::plain().dir("../shop");
        shop.write("src/pay.py", "def charge(card, amount):\n    return card.bill(amount)\n");
        shop.write("migrations/001_orders.sql", "create table orders (id int);\n");
        shop.write("migrations/002_items.sql", "create table items (id int);\n");
        shop.git(&["init", "-q", "-b", "main"]);
        shop.git(&["config", "user.name", "me"]);
        shop.git(&["config", "user.email", "me@example.invalid"]);
        Self { shop, started: HashSet::new(), calls: 0, ids: Vec::new() }
    }

    /// Does what a block says, and gives the block as it should be.
    fn follow(&mut self, language: &str, block: &str) -> String {
        match language {
            "python" => {
                self.shop.write("src/cart.py", block);
                self.shop.commit();
                block.to_owned()
            }
            "sh" => {
                self.shell(&self.shop, &format!("set -e\n{block}")).ok();
                block.to_owned()
            }
            "console" => {
                block.lines().filter_map(|it| it.strip_prefix("$ ")).map(|it| self.typed(it)).collect()
            }
            "diff" => {
                let lines = Vec::from_iter(block.lines().filter(|line| !line.starts_with(ANSWER)));
                lines.chunk_by(|_, next| !next.starts_with('[')).map(|step| self.agent_step(step)).collect()
            }
            _ => block.to_owned(),
        }
    }

    fn typed(&mut self, command: &str) -> String {
        let output = self.shell(&self.shop, &format!("exec 2>&1\n{command}")).stdout;
        format!("$ {command}\n{}", self.for_the_page(&output))
    }

    /// A step is a line such as `[coupons] edits src/cart.py`, and the lines that it removes and adds.
    fn agent_step(&mut self, step: &[&str]) -> String {
        let (branch, deed) = step[0][1..].split_once("] ").unwrap();
        let (verb, object) = deed.split_once(' ').unwrap_or((deed, ""));
        let tree = self.shop.dir(&format!("../{branch}"));
        let [old, new] = ['-', '+'].map(|sign| {
            String::from_iter(step.iter().filter_map(|it| it.strip_prefix(sign)).map(|it| format!("{it}\n")))
        });
        let is_new = self.started.insert(branch.to_owned());
        let opening = is_new.then(|| hook(&tree, "SessionStart", json!({"source": "startup"})));
        let file = tree.join(object);
        let answers = match verb {
            "starts" => Vec::from_iter(opening),
            "ends" => vec![hook(&tree, "Stop", json!({})), hook(&tree, "SessionEnd", json!({}))],
            "edits" => {
                let input = json!({"file_path": file, "old_string": old, "new_string": new});
                let before = fs::read_to_string(&file).unwrap();
                assert_has(&before, &old);
                self.call(&tree, "Edit", &input, |_| tree.write(object, before.replacen(&old, &new, 1)))
            }
            "writes" => self.call(&tree, "Write", &json!({"file_path": file, "content": new}), |_| {
                tree.write(object, &new)
            }),
            "runs" => {
                self.call(&tree, "Bash", &json!({"command": object}), |walk| drop(walk.shell(&tree, object)))
            }
            _ => panic!("an agent in the guide cannot do this: {deed}"),
        };
        let heard =
            answers.iter().flat_map(|it| text_of(it).lines()).map(|line| format!("{ANSWER} {line}\n"));
        format!("{}\n{}", step.join("\n"), self.for_the_page(&String::from_iter(heard)))
    }

    fn call(&mut self, tree: &Dir, tool: &str, input: &Value, act: impl FnOnce(&Self)) -> Vec<Value> {
        self.calls += 1;
        let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": self.calls.to_string()});
        let mut answers = vec![hook(tree, "PreToolUse", call.clone())];
        if answers[0]["hookSpecificOutput"]["permissionDecision"] != "deny" {
            act(self);
            answers.push(hook(tree, "PostToolUse", call.clone()));
        }
        answers.push(hook(tree, "PostToolBatch", json!({"tool_calls": [call]})));
        answers
    }

    fn shell(&self, place: &Dir, script: &str) -> Run {
        let script = self.ids.iter().fold(script.to_owned(), |text, (real, shown)| text.replace(shown, real));
        let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), env::var("PATH").unwrap());
        Run::of(place.program("sh").args(["-c", &script.replace(HOME, self.top())]).env("PATH", path), b"")
    }

    fn for_the_page(&mut self, output: &str) -> String {
        let output = output.replace(self.top(), HOME);
        let is_id =
            |word: &&str| matches!(word.len(), 6 | 12) && word.bytes().all(|it| it.is_ascii_hexdigit());
        for id in output.split(|it: char| !it.is_alphanumeric()).filter(is_id) {
            if self.ids.iter().all(|(real, _)| real != id) {
                let scrambled = (self.ids.len() as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                self.ids.push((id.to_owned(), format!("{scrambled:016x}")[..id.len()].to_owned()));
            }
        }
        self.ids.iter().fold(output, |text, (real, shown)| text.replace(real, shown))
    }

    fn top(&self) -> &str {
        self.shop.path.parent().unwrap().to_str().unwrap()
    }
}

fn hook(tree: &Dir, event: &str, mut payload: Value) -> Value {
    payload["session_id"] = json!(tree.path.file_name().unwrap().to_str());
    (payload["hook_event_name"], payload["cwd"]) = (json!(event), json!(tree.path));
    serde_json::from_str(&tree.pipe(&["hook", "claude"], payload.to_string()).ok()).unwrap_or_default()
}

fn text_of(answer: &Value) -> &str {
    let inner = &answer["hookSpecificOutput"];
    let texts = [&inner["permissionDecisionReason"], &inner["additionalContext"], &answer["reason"]];
    texts.into_iter().find_map(Value::as_str).unwrap_or_default()
}

/// On a slow machine "just now" becomes "1m ago", which also moves the columns of a table.
fn without_ages(line: &str) -> Vec<&str> {
    let is_age = |word: &str| {
        matches!(word, "just" | "now" | "ago")
            || word.strip_suffix('m').is_some_and(|it| it.parse::<u8>().is_ok())
    };
    line.split_whitespace().filter(|word| !is_age(word.trim_end_matches([':', ',', ')']))).collect()
}

#[test]
fn the_guide_shows_what_happens() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/guide.md");
    let (page, mut walk) = (fs::read_to_string(&path).unwrap(), Walk::new());
    let parts = page.split("```").enumerate().map(|(at, part)| match part.split_once('\n') {
        Some((language, block)) if at % 2 == 1 => format!("{language}\n{}", walk.follow(language, block)),
        _ => part.to_owned(),
    });
    let current = Vec::from_iter(parts).join("```");
    if env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        return fs::write(path, current).unwrap();
    }
    for (shown, real) in page.lines().zip(current.lines()) {
        assert!(
            without_ages(shown) == without_ages(real),
            "The guide has\n{shown}\nand the program gave\n{real}\nIf that is right, run `INSTA_UPDATE=always cargo test guide`."
        );
    }
}

#[test]
fn the_readmes_settings_for_a_client_without_hooks_show_a_conflict() {
    let readme = include_str!("../../README.md");
    let settings = readme.split_once("```json\n").unwrap().1.split_once("```").unwrap().0;
    let settings: Value = serde_json::from_str(settings).unwrap();
    let args = settings["mcpServers"]["stigmergy"]["args"].as_array().unwrap();

    let repo = Dir::repo();
    let (ours, theirs) = (repo.worktree("ours"), repo.worktree("theirs"));
    theirs.write("src/a.rs", "// Their line\n");
    let mut server = ours.server(&Vec::from_iter(args.iter().filter_map(Value::as_str)));
    let mut sense = || server.text("sense_environment", json!({"area": "src/a.rs"}));
    assert_has(&sense(), "also changed at 1 by theirs");
    ours.write("src/a.rs", "// Our line\n");
    let briefing = sense();
    assert_has(&briefing, "will conflict");
    assert_has(&briefing, "+// Their line");
}
