//! Claude Code's events and answers, which other clients have adopted.

use serde_json::{Value, json};

use crate::{
    clients::{
        Client, Samples,
        event::{Answer, Event, EventKind, Work},
        mentions,
        payload::Payload,
        settings::HookEntries,
        shell::Dialect,
        tools::{calling, running_in},
    },
    notes::event::TurnSignal,
};

/// `own_tool` knows the tools in which the clients differ.
pub(in crate::clients) fn event(
    client: &'static Client,
    payload: &Payload<'_>,
    own_tool: impl Fn(&str, &Payload<'_>) -> Option<Work>,
) -> Option<Event> {
    let (name, session) = (payload.text("hook_event_name")?, payload.text("session_id")?);
    let subagent = payload.text("agent_id").filter(|id| *id != session);
    let work = || {
        let (tool, input) = (payload.text("tool_name").unwrap_or_default(), payload.object("tool_input"));
        let id = payload.text("tool_use_id");
        own_tool(&tool, &input)
            .unwrap_or_else(|| calling(&tool, id.as_deref(), || payload.get("tool_input")))
            .of_call(&tool, id.as_deref(), &input)
    };
    let cause = payload.text("source").or_else(|| payload.text("reason"));
    let was_held_back = payload.get("stop_hook_active") == Some(true);
    let meaning = match (name.as_str(), cause.as_deref()) {
        ("SessionStart", Some("compact")) => (EventKind::Compacted, true, TurnSignal::Prompt),
        ("SessionStart", Some("clear")) => (EventKind::StartAfterClear, true, TurnSignal::Prompt),
        ("SessionStart" | "SubagentStart", _) => (EventKind::Start, true, TurnSignal::Prompt),
        ("UserPromptSubmit", _) => (mentions::in_prompt(payload), true, TurnSignal::Prompt),
        ("PreToolUse", _) => (EventKind::Before(work()), true, TurnSignal::None),
        ("PostToolUse", _) => (EventKind::After(work()), true, TurnSignal::None),
        ("PostToolUseFailure", _) => (EventKind::After(work().failed()), true, TurnSignal::None),
        ("PostToolBatch", _) => (EventKind::Other, false, TurnSignal::Boundary),
        ("Stop", _) if subagent.is_none() && !was_held_back => {
            (EventKind::Finishing, false, TurnSignal::Prompt)
        }
        ("SessionEnd", Some("clear")) => (EventKind::EndByClear, false, TurnSignal::None),
        ("SessionEnd", _) => (EventKind::End, false, TurnSignal::None),
        // Without the subagent's id, the event would end its parent.
        ("SubagentStop", _) if subagent.is_some() => (EventKind::End, false, TurnSignal::None),
        _ => (EventKind::Other, false, TurnSignal::None),
    };
    let conversation = [session].into_iter().chain(subagent).collect();
    let event = Event::new(client, name, conversation, payload.text("cwd"), meaning);
    Some(Event { transcript: payload.text("transcript_path").map(Into::into), ..event })
}

/// A call of a shell tool, with its end once it has one.
pub(in crate::clients) fn command(dialect: Dialect, input: &Payload<'_>, payload: &Payload<'_>) -> Work {
    running_in(dialect, input.text("command"), payload.text("cwd"), None).ended(input, || ending(payload))
}

/// A command's output, and whether its status was bad. Codex and VS Code give only the output.
fn ending(payload: &Payload<'_>) -> Option<(String, Option<bool>)> {
    let response = payload.object("tool_response");
    if payload.get("is_interrupt") == Some(true) || response.has("backgroundTaskId") {
        return None;
    }
    let streams = || ["stdout", "stderr"].map(|name| response.text(name).unwrap_or_default()).join("\n");
    let failed = payload.text("error").map(|output| (output, Some(true)));
    let unknown = || payload.get("tool_response").map(|output| (output, None));
    failed.or_else(unknown).or_else(|| payload.has("tool_response").then(|| (streams(), Some(false))))
}

/// Codex voids an output with any key that it does not know.
pub(in crate::clients) fn output(event: &Event, answer: &Answer) -> Value {
    match answer {
        Answer::Inform(text) => {
            json!({"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}})
        }
        Answer::Refuse(why) => json!({"hookSpecificOutput": {
            "hookEventName": event.name, "permissionDecision": "deny", "permissionDecisionReason": why,
        }}),
        Answer::HoldBack(why) => json!({"decision": "block", "reason": why}),
        Answer::Notice(text) => json!({"systemMessage": text}),
    }
}

pub(in crate::clients) fn samples(
    hooks: &HookEntries,
    session: &str,
    directory: &str,
    tool: &str,
    input: Value,
) -> Samples {
    Samples {
        start: json!({"hook_event_name": hooks.start_event, "session_id": session, "cwd": directory}),
        edit: json!({"hook_event_name": hooks.before_tool_event, "session_id": session, "cwd": directory,
            "tool_name": tool, "tool_input": input}),
    }
}
