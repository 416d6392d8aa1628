//! `alone`: real conversations, one after another in one checkout, where nearly any message is needless.

mod transcript;

use std::path::{Component, Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::{Value, json};

use self::transcript::{Act, Conversation};
use crate::children;
use crate::git::{Git, git};
use crate::hook::Event;
use crate::output::{self, Progress, excerpt, name_of};
use crate::play::agent::{Agent, Hook, Record};
use crate::play::judge::Judge;
use crate::play::timing::Moment;
use crate::play::worktree::{Call, Worktree};
use crate::program::Program;
use crate::summary::Share;

#[derive(clap::Args)]
pub struct Args {
    /// A repository whose Claude Code transcripts the Entire CLI has kept; it is only read
    repo: PathBuf,
    /// The branch that has the transcripts
    #[arg(long, value_name = "NAME", default_value = "entire/checkpoints/v1")]
    branch: String,
    /// The newest conversations to replay
    #[arg(long, value_name = "N", default_value = "40")]
    limit: usize,
    /// End a conversation after this many replayed calls
    #[arg(long, value_name = "N", default_value = "100")]
    max_calls: usize,
    /// The stigmergy-mcp binary [default: the one beside this program]
    #[arg(long, value_name = "PATH")]
    server: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    conversations_with_a_message: Share,
    reads: usize,
    commands: usize,
    edits_applied: Share,
    bare_opening: Option<String>,
    messages: Vec<Message>,
}

#[derive(Serialize)]
struct Message {
    conversation: String,
    moment: Moment,
    /// The call's file or command.
    about: Option<String>,
    is_refusal: bool,
    text: String,
}

pub fn run(args: &Args) -> Result<()> {
    let product = Program::product(args.server.as_deref())?;
    let judge = Judge::new(&args.repo)?;
    let commit =
        git(&args.repo, &["rev-parse", "--verify", "--end-of-options", &args.branch]).with_context(|| {
            format!("there is no branch {}; name the transcripts' with --branch", args.branch)
        })?;
    let conversations = transcript::newest(&judge, commit.trim(), args.limit)?;
    ensure!(!conversations.is_empty(), "{} has no transcript of Claude Code's", args.branch);
    children::adopt_detached()?;

    let scratch = tempfile::tempdir()?;
    let hook = Hook { program: &product, home: fs::canonicalize(&scratch)?, is_peer: false };
    let worktree = Worktree { root: hook.home.join("checkout") };
    judge.lend_objects(&worktree.root)?;
    pull(&judge, &worktree, &conversations[0])?;
    product.create_store(&worktree.root, &hook.home)?;

    let mut probe = Agent::start("probe", &hook, &worktree)?;
    probe.fire(&Event::End)?;
    let mut report = Report { bare_opening: probe.records[0].message(), ..Report::default() };
    let progress = Progress::new("conversations", conversations.len());
    for (number, conversation) in conversations.iter().enumerate() {
        pull(&judge, &worktree, conversation)?;
        let name = format!("{}-{}", number + 1, conversation.id);
        let mut agent = Agent::start(&name, &hook, &worktree)?;
        report.replay(conversation, &mut agent, &worktree, args.max_calls)?;
        report.add(&agent.records);
        children::settle();
        progress.advance();
    }
    drop(progress);
    if args.json { output::print_json(&report) } else { output::print(&report.to_string()) }
}

/// Brings the checkout to the default branch as it stood then. If that has not moved, uncommitted edits stay.
fn pull(judge: &Judge, worktree: &Worktree, conversation: &Conversation) -> Result<()> {
    let before = format!("--before={}", conversation.started.strftime("%F %T +0000"));
    let commit = judge.git(&["rev-list", "--first-parent", "-1", &before, &judge.head]).line()?;
    let git = |args: &[&str]| Git::scratch(&worktree.root, args);
    ensure!(!commit.is_empty(), "the default branch has no commit before {}", conversation.started);
    if git(&["for-each-ref", "--format=%(objectname)", "refs/heads/main"]).line()? != commit {
        git(&["reset", "--quiet", "--hard", &commit]).run()?;
        git(&["clean", "--quiet", "--force", "-d"]).run()?;
    }
    Ok(())
}

impl Report {
    fn replay(
        &mut self,
        conversation: &Conversation,
        agent: &mut Agent,
        worktree: &Worktree,
        most: usize,
    ) -> Result<()> {
        let calls = |report: &Self| report.reads + report.commands + report.edits_applied.count;
        let (last_call, mut is_in_turn) = (calls(self) + most, false);
        for act in &conversation.acts {
            match act {
                _ if calls(self) == last_call => break,
                Act::Prompt(text) => {
                    if is_in_turn {
                        agent.fire(&Event::Stop)?;
                    }
                    agent.fire(&Event::Prompt(text))?;
                    is_in_turn = true;
                }
                Act::Call { tool, input, response } if tool == "Bash" => {
                    let command = input["command"].as_str().unwrap_or_default();
                    let command = command.replace(&conversation.cwd, &worktree.root.to_string_lossy());
                    // The command is somebody else's text, and is never run.
                    agent.call(&Call { response: response.clone(), ..Call::shell(&command) }, || Ok(()))?;
                    self.commands += 1;
                }
                Act::Call { tool, input, .. } => {
                    let Some(path) = path_inside(input, &conversation.cwd, &worktree.root) else { continue };
                    self.use_file(tool, input, path, agent, worktree)?;
                }
            }
        }
        agent.fire(&Event::Stop)?;
        agent.fire(&Event::End).map(drop)
    }

    fn use_file(
        &mut self,
        tool: &str,
        input: &Value,
        path: &str,
        agent: &mut Agent,
        worktree: &Worktree,
    ) -> Result<()> {
        let file = worktree.root.join(path);
        let original = fs::read_to_string(&file).ok();
        let (tool, changed) = match tool {
            "Read" => {
                self.reads += usize::from(original.is_some());
                return agent.read(path);
            }
            "Edit" => ("Edit", original.as_deref().and_then(|text| edited(text, input))),
            "Write" => ("Write", input["content"].as_str().map(str::to_owned)),
            _ => return Ok(()),
        };
        self.edits_applied.add(changed.is_some());
        let Some(changed) = changed else { return Ok(()) };
        let mut input = input.clone();
        input["file_path"] = json!(file);
        let call = Call { tool, input, response: json!({"filePath": file, "originalFile": original}) };
        agent.call(&call, || {
            fs::create_dir_all(file.with_file_name(""))?;
            Ok(fs::write(&file, changed)?)
        })
    }

    fn add(&mut self, records: &[Record]) {
        let message = |record: &Record| {
            let failure = record.answer.failure.as_ref().map(|failure| format!("The hook failed: {failure}"));
            let text =
                failure.or(record.message()).filter(|text| Some(text) != self.bare_opening.as_ref())?;
            let input = record.input.as_ref();
            let about = input.and_then(|input| input["file_path"].as_str().or(input["command"].as_str()));
            let (conversation, is_refusal) = (record.agent.clone(), record.is_refusal());
            Some(Message { conversation, moment: record.moment, about: about.map(excerpt), is_refusal, text })
        };
        let messages = Vec::from_iter(records.iter().filter_map(message));
        self.conversations_with_a_message.add(!messages.is_empty());
        self.messages.extend(messages);
    }
}

/// The call's file, relative to the checkout. None if it leads out of the checkout, or into git's own folder.
fn path_inside<'a>(input: &'a Value, cwd: &str, root: &Path) -> Option<&'a str> {
    let path = Path::new(input["file_path"].as_str()?).strip_prefix(cwd).ok()?;
    let is_plain = |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    let has_link = path.ancestors().any(|part| root.join(part).is_symlink());
    path.to_str().filter(|_| path.components().all(is_plain) && !has_link)
}

/// None where the client would have turned the edit down, because its old text is absent or not unique.
fn edited(text: &str, input: &Value) -> Option<String> {
    let (old, new) = (input["old_string"].as_str()?, input["new_string"].as_str()?);
    let matches = text.matches(old).count();
    (matches == 1 || (matches > 1 && input["replace_all"] == true)).then(|| text.replace(old, new))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Message { conversation, moment, about, is_refusal, text } in &self.messages {
            let (answer, about) =
                (if *is_refusal { "refused" } else { "told" }, about.as_deref().unwrap_or("-"));
            writeln!(f, "# {conversation}, {}, {answer}: {about}\n{text}\n", name_of(moment))?;
        }
        writeln!(f, "bare opening: {}", self.bare_opening.as_deref().unwrap_or("none"))?;
        let Self { reads, commands, edits_applied, conversations_with_a_message, .. } = self;
        writeln!(f, "replayed: {reads} reads, {commands} commands, and edits {edits_applied}")?;
        writeln!(f, "other messages: {}", self.messages.len())?;
        writeln!(f, "conversations with one: {conversations_with_a_message}")
    }
}
