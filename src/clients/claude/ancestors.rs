//! What Claude Code's own files say about where a conversation comes from. They are written only
//! after its start event.

use std::{iter, path::Path};

use crate::{
    base::time,
    clients::{event::Event, payload::Payload, side_files, side_files::MOST_ANCESTORS},
    notes::{agent_id::AgentId, event::Ancestor},
};

pub(super) fn find(event: &Event) -> Vec<Ancestor> {
    let (Some(transcript), [session, subagent @ ..]) = (&event.transcript, &event.conversation[..]) else {
        return Vec::new();
    };
    let parent = |subagent: &String| {
        let record = transcript.with_extension("").join(format!("subagents/agent-{subagent}.meta.json"));
        Payload::parse(&side_files::start(&record)?).text("parentAgentId")
    };
    let above = iter::successors(subagent.first().and_then(parent), parent).take(MOST_ANCESTORS);
    let above = above.map(|id| Ancestor { holder: AgentId::in_session(session, Some(&id)), until: None });
    above.chain(originals(transcript, session)).collect()
}

/// A fork's transcript starts with a copy of the original's, whose lines still name that session.
fn originals(transcript: &Path, session: &str) -> Vec<Ancestor> {
    const MARKERS: [&str; 2] = [r#""requestSessionId":""#, r#""forkedFrom":{"sessionId":""#];
    let text = side_files::end(transcript).unwrap_or_default();
    let (mut met, mut found) = (vec![session], Vec::new());
    for line in text.lines().rev() {
        // The quotes of these markers would be escaped inside any text.
        for id in MARKERS.iter().filter_map(|marker| line.rsplit_once(marker)?.1.split('"').next()) {
            if !met.contains(&id) && found.len() < MOST_ANCESTORS {
                met.push(id);
                let until = Payload::parse(line).text("timestamp").and_then(|text| time::parse(&text));
                found.extend(
                    until.map(|until| Ancestor { holder: AgentId::conversation([id]), until: Some(until) }),
                );
            }
        }
    }
    found
}
