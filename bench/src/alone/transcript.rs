//! Claude Code's transcripts, as the Entire CLI keeps them on a branch.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;

use crate::play::judge::Judge;

const TRANSCRIPT_FILE: &str = "full.jsonl";
const METADATA_FILE: &str = "metadata.json";

pub struct Conversation {
    pub id: String,
    pub started: Timestamp,
    /// The folder in which it really ran.
    pub cwd: String,
    pub acts: Vec<Act>,
}

pub enum Act {
    Prompt(String),
    Call { tool: String, input: Value, response: Value },
}

/// The newest conversations on the branch at `commit`, oldest first.
pub fn newest(judge: &Judge, commit: &str, limit: usize) -> Result<Vec<Conversation>> {
    let files = judge.readable_files(commit)?;
    let blobs: HashMap<_, _> = files.iter().map(|file| (file.path.as_str(), file.blob.as_str())).collect();
    let with_metadata = |(path, blob): (&&str, &&str)| {
        let metadata = blobs.get(&*format!("{}{METADATA_FILE}", path.strip_suffix(TRANSCRIPT_FILE)?))?;
        Some((blob.to_string(), *metadata))
    };
    let (transcripts, metadata): (Vec<_>, Vec<_>) = blobs.iter().filter_map(with_metadata).unzip();

    // Each checkpoint of a conversation holds all of it so far, so the last is taken.
    let mut last_checkpoints = BTreeMap::new();
    for (blob, metadata) in transcripts.into_iter().zip(judge.read(&metadata)?) {
        let metadata: Value = serde_json::from_slice(&metadata).unwrap_or_default();
        let made = metadata["created_at"].as_str().and_then(|time| time.parse::<Timestamp>().ok());
        let last = last_checkpoints.entry(metadata["session_id"].to_string()).or_insert((made, blob.clone()));
        *last = (made, blob).max(last.clone());
    }
    let mut checkpoints = Vec::from_iter(last_checkpoints.into_values());
    checkpoints.sort();

    let mut conversations = Vec::new();
    while conversations.len() < limit
        && let Some((_, blob)) = checkpoints.pop()
    {
        conversations.extend(parse(&String::from_utf8_lossy(&judge.read(&[&blob])?[0])));
    }
    conversations.sort_by_key(|conversation| conversation.started);
    Ok(conversations)
}

/// None for another client's transcript. A subagent's calls are left out, and so are those that failed.
fn parse(transcript: &str) -> Option<Conversation> {
    let entries = transcript.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let entries = Vec::from_iter(entries.filter(|it| it["message"].is_object() && it["isSidechain"] != true));
    let (mut acts, mut calls) = (Vec::new(), HashMap::new());
    for entry in &entries {
        let content = &entry["message"]["content"];
        if entry["type"] == "user"
            && entry["isMeta"] != true
            && let Some(text) = content.as_str().or(content[0]["text"].as_str())
        {
            acts.push(Act::Prompt(text.to_owned()));
        }
        for block in content.as_array().into_iter().flatten() {
            if block["type"] == "tool_use" {
                calls.insert(block["id"].as_str(), block);
            } else if block["type"] == "tool_result"
                && block["is_error"] != true
                && let Some(call) = calls.get(&block["tool_use_id"].as_str())
            {
                let (tool, input) = (call["name"].as_str()?.to_owned(), call["input"].clone());
                acts.push(Act::Call { tool, input, response: entry["toolUseResult"].clone() });
            }
        }
    }
    let field = |name: &str| entries.first()?[name].as_str();
    let (id, cwd) = (field("sessionId")?.to_owned(), field("cwd")?.to_owned());
    Some(Conversation { id, started: field("timestamp")?.parse().ok()?, cwd, acts })
}
