//! Reads a patch of the `*** Begin Patch` kind, which Codex and OpenCode use.

use super::{
    edit::{Change, Chunk, PatchLine, PatchStyle},
    event::Work,
};

/// `locate` turns a path in the patch into one from the event's directory.
pub(crate) fn add_edits(patch: &str, style: PatchStyle, locate: impl Fn(&str) -> String, work: &mut Work) {
    let mut lines = patch.lines().peekable();
    while let Some(line) = lines.next() {
        let Some((verb, path)) = header(if style == PatchStyle::Strict { line.trim_start() } else { line })
        else {
            continue;
        };
        let path = locate(path);
        match verb {
            "Add File" => {
                let added = std::iter::from_fn(|| lines.next_if(|line| line.starts_with('+')));
                let mut content: String = added.flat_map(|line| [&line[1..], "\n"]).collect();
                if style == PatchStyle::Lenient && content.ends_with("\n\n") {
                    content.pop();
                }
                work.add_edit(path, Change::Write { content, keeps_bom: false, keeps_crlf: false });
            }
            "Delete File" => work.add_edit(path, Change::Delete),
            "Update File" => {
                let moved = lines.next_if(|line| line.starts_with("*** Move to:")).and_then(header);
                // Here an indented header is a line of context.
                let is_body = |line: &&str| !line.starts_with("*** ") || line.trim_end() == END_OF_FILE;
                let body: Vec<&str> = std::iter::from_fn(|| lines.next_if(is_body)).collect();
                let change =
                    chunks(&body, style).map_or(Change::Unknown, |chunks| Change::Patch { chunks, style });
                match moved {
                    Some((_, to)) => work.add_changing_move(path, locate(to), change),
                    None => work.add_edit(path, change),
                }
            }
            _ => {}
        }
    }
}

const END_OF_FILE: &str = "*** End of File";

fn header(line: &str) -> Option<(&str, &str)> {
    let (verb, path) = line.strip_prefix("*** ")?.split_once(':')?;
    Some((verb, path.trim())).filter(|(_, path)| !path.is_empty())
}

/// Gives `None` if the client would reject these lines.
fn chunks(body: &[&str], style: PatchStyle) -> Option<Vec<Chunk>> {
    let (mut chunks, is_strict) = (Vec::new(), style == PatchStyle::Strict);
    for line in body {
        if let Some(anchor) = line.strip_prefix("@@") {
            let anchor = if is_strict { anchor.strip_prefix(' ').unwrap_or(anchor) } else { anchor.trim() };
            let anchor = (!anchor.trim().is_empty()).then(|| anchor.to_owned());
            chunks.push(Chunk { anchor, ..Chunk::default() });
            continue;
        }
        if chunks.is_empty() && is_strict {
            chunks.push(Chunk::default());
        }
        let chunk = chunks.last_mut()?;
        match line.split_at_checked(1) {
            Some((" ", text)) => chunk.lines.push(PatchLine::Kept(text.to_owned())),
            Some(("-", text)) => chunk.lines.push(PatchLine::Removed(text.to_owned())),
            Some(("+", text)) => chunk.lines.push(PatchLine::Added(text.to_owned())),
            _ if !is_strict => {}
            _ if line.is_empty() && chunk.is_at_end => {}
            _ if line.is_empty() => chunk.lines.push(PatchLine::Kept(String::new())),
            _ if line.trim_end() == END_OF_FILE => chunk.is_at_end = true,
            _ => return None,
        }
    }
    let has_empty_chunk = chunks.iter().any(|chunk| chunk.lines.is_empty());
    (!is_strict || !(chunks.is_empty() || has_empty_chunk)).then_some(chunks)
}
