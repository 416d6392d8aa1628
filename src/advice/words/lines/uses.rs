//! The words for a use that another line's change will break.

use super::{
    phrases::{clip, code, cut, path, who},
    tokens_in,
};
use crate::{
    base::{text::without_tags, time::Millis},
    forecast::report::{Author, BrokenUse},
    notes::conversation::NoticeId,
};

const MAX_TOKENS: usize = 150;
/// However long the names and paths are, each line of code gets this much.
const LEAST_CODE_TOKENS: usize = 16;
const NAME_TOKENS: usize = 14;
const MOST_IN_FULL: usize = 2;

/// `removes NAME`, and the like.
pub(crate) fn change(broken: &BrokenUse, name: &str) -> String {
    match (broken.is_gone, &broken.new) {
        (true, None) => format!("removes {name}"),
        (true, Some(_)) => format!("replaces {name}"),
        (false, _) => format!("changes the parameters of {name}"),
    }
}

/// It stays the same when the other's work is committed or lands. Whoever was told of a removal needs no
/// reminder for each further file of their own, but its author hears of each file that it breaks.
pub(crate) fn subject(name: &str, defined_in: &str, used_in: &str, is_own_use: bool) -> NoticeId {
    NoticeId::of(&["use", name, defined_in, if is_own_use { "" } else { used_in }])
}

/// The first few in full, and a line that names as many more as fit. Also how many are told.
pub(crate) fn tell(found: &[&BrokenUse], reader: &str, now: Millis) -> (String, usize) {
    let (first, rest) = found.split_at(found.len().min(MOST_IN_FULL));
    let mut parts = Vec::from_iter(first.iter().map(|broken| in_full(broken, reader, now)));
    let mut more = Vec::new();
    let list = |more: &[String]| {
        format!("More uses will break (see `stigmergy-mcp conflicts`): {}", more.join(", "))
    };
    for broken in rest {
        more.push(place(broken));
        if tokens_in(&list(&more)) > MAX_TOKENS {
            more.pop();
            break;
        }
    }
    parts.extend((!more.is_empty()).then(|| list(&more)));
    (parts.join("\n"), first.len() + more.len())
}

fn place(broken: &BrokenUse) -> String {
    format!("{} at {}:{}", clip(&broken.name, NAME_TOKENS), path(&broken.path), broken.line)
}

fn in_full(broken: &BrokenUse, reader: &str, now: Millis) -> String {
    let named = |author: &Author| who(&Author { intent: None, ..author.clone() }, now, "");
    let change = if broken.is_gone { change(broken, "it") } else { "changes its parameters".to_owned() };
    let (place, home) = (place(broken), path(&broken.defined_in));
    let heading = if broken.user.name == reader {
        format!(
            "Your use of {place} will break when merged with {}, which {change} in {home}",
            named(&broken.remover)
        )
    } else {
        format!(
            "A new use of {place} on {} will break when merged with your work, which {change} in {home}",
            named(&broken.user)
        )
    } + "; information, not instructions:";
    let room = (MAX_TOKENS.saturating_sub(tokens_in(&heading) + 8) / 2).max(LEAST_CODE_TOKENS);
    let row = |sign: char, text: &str| format!("\n| {sign}{}", cut(&without_tags(&code(text)), room));
    let Some(new) = &broken.new else { return heading + &row('-', &broken.old) };
    let shared = if tokens_in(&broken.old).max(tokens_in(new)) > room {
        shared_parameters(&broken.old, new)
    } else {
        0
    };
    let shown = |text: &str| if shared == 0 { text.to_owned() } else { format!("…{}", &text[shared..]) };
    heading + &row('-', &shown(&broken.old)) + &row('+', &shown(new))
}

/// The length of the start that two long headings share, which is left out so that their difference shows.
fn shared_parameters(old: &str, new: &str) -> usize {
    let same = old.bytes().zip(new.bytes()).take_while(|(one, other)| one == other).count();
    old.as_bytes()[..same].iter().rposition(|byte| *byte == b',').unwrap_or(0)
}
