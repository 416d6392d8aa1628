//! A file's functions: where they are, which of them a change is in, and where one has gone.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{
    definitions::{Definition, Sort},
    diff::{Diff, Hunk},
    language::Language,
    symbols::{FileSymbols, source_text},
    tokens::SourceCode,
};

/// A longer line is minified, and a change to it says nothing of which function changed.
const LONGEST_WRITTEN_LINE: usize = 1000;
/// A function has moved if one of its name shares this percentage of its body.
const MOVED_LIKENESS: usize = 40;
const MOST_NAMESAKES: usize = 50;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Function {
    pub(crate) name: String,
    /// Its type, or the function that it is in.
    pub(crate) owner: Option<String>,
    /// Counted from 0, from its decorators to the last line of its body.
    pub(crate) lines: Range<usize>,
}

impl Function {
    pub(crate) fn label(&self) -> String {
        format!("{}()", self.name)
    }

    pub(crate) fn is_named_like(&self, other: &Function) -> bool {
        self.name == other.name && self.owner == other.owner
    }
}

/// In order, nested ones too. There are none in an unknown language or a file over the size limit.
pub(crate) fn functions(path: &str, text: &[u8]) -> Vec<Function> {
    let (Some(language), Some(text)) = (Language::of(path), source_text(text)) else { return Vec::new() };
    FileSymbols::new(language, &text).functions().map(|(function, _)| function).collect()
}

impl FileSymbols<'_> {
    fn functions(&self) -> impl Iterator<Item = (Function, &Definition)> {
        let lengths = Vec::from_iter(self.code.source.split('\n').map(str::len));
        let written = self.definitions.iter().filter(move |it| {
            it.sort == Sort::Function && !it.is_prototype && lengths[it.lines.start] <= LONGEST_WRITTEN_LINE
        });
        written.map(|it| {
            let owner = it
                .owner
                .clone()
                .or_else(|| self.parent(it).map(|parent| self.written_name(parent).to_owned()));
            (Function { name: self.written_name(it).to_owned(), owner, lines: self.lines_of(it) }, it)
        })
    }
}

/// The innermost functions that a hunk changes. `functions` are those of the diff's earlier text.
pub(crate) fn changed_by<'a>(functions: &'a [Function], diff: &Diff<'_>, hunk: &Hunk) -> Vec<&'a Function> {
    let removed = if hunk.after.is_empty() { surely_removed(diff, hunk) } else { hunk.before.clone() };
    let near = near(functions, diff, &hunk.before);
    // An inner function comes later than the one around it, and so takes its lines over.
    let mut holders = vec![None; removed.len()];
    for (index, function) in near.iter().enumerate() {
        let lines = function.lines.start.max(removed.start)..function.lines.end.min(removed.end);
        lines.for_each(|line| holders[line - removed.start] = Some(index));
    }
    let written = holders.into_iter().zip(&diff.before[removed]).filter(|(_, line)| indent(line).is_some());
    let mut changed = Vec::from_iter(written.filter_map(|(holder, _)| holder));
    changed.sort_unstable();
    changed.dedup();
    if changed.is_empty() {
        return Vec::from_iter(grown_by(near, diff, hunk));
    }
    changed.into_iter().map(|index| &near[index]).collect()
}

/// The functions that start no later than the end of some lines, from the last one above them that nothing can
/// be around.
fn near<'a>(functions: &'a [Function], diff: &Diff<'_>, lines: &Range<usize>) -> &'a [Function] {
    let end = functions.partition_point(|it| it.lines.start <= lines.end);
    let is_outermost = |it: &Function| {
        let is_unindented = diff.before.get(it.lines.start).and_then(|it| indent(it)) == Some(0);
        // The first function is in no other, and so neither is one with the same owner.
        it.lines.start < lines.start && (is_unindented || it.owner == functions[0].owner)
    };
    &functions[functions[..end].iter().rposition(is_outermost).unwrap_or(0)..end]
}

/// The lines that a deletion takes wherever the diff places it. Of two functions that both start with `#[test]`,
/// the diff deletes the second's attribute along with the first.
fn surely_removed(diff: &Diff<'_>, hunk: &Hunk) -> Range<usize> {
    let play = play(&diff.before, &hunk.before);
    hunk.before.start..hunk.before.end - if play < hunk.before.len() { play } else { 0 }
}

/// How many lines higher an insertion or a deletion could stand, with the same result.
fn play(lines: &[&[u8]], range: &Range<usize>) -> usize {
    let most = range.start.min(range.len());
    (1..=most).take_while(|up| lines[range.start - up] == lines[range.end - up]).count()
}

/// The function that a hunk's new lines become part of.
fn grown_by<'a>(functions: &'a [Function], diff: &Diff<'_>, hunk: &Hunk) -> Option<&'a Function> {
    let (added, at) = (&diff.after[hunk.after.clone()], hunk.before.start);
    let depth = added.iter().find_map(|line| indent(line))?;
    let highest = at.saturating_sub(play(&diff.after, &hunk.after));
    let decorates = added
        .iter()
        .filter(|line| indent(line).is_some_and(|it| it <= depth))
        .all(|line| matches!(line.trim_ascii_start(), [b'@' | b')', ..] | [b'#', b'[', ..]));
    let is_code = |line: &&[u8]| !matches!(line.trim_ascii_start(), [] | [b'#', ..]);
    let code_end = diff.before[..at].iter().rposition(is_code).map_or(0, |line| line + 1);
    functions.iter().rfind(|Function { lines, .. }| {
        let margin = |line: usize| diff.before.get(line).and_then(|it| indent(it));
        // Only a body that no brace or `end` closes can go on below its last line.
        let is_continued = || margin(lines.start) < Some(depth).min(margin(lines.end - 1));
        lines.start < highest && at < lines.end
            || lines.start == hunk.before.end && decorates
            || (code_end..=at).contains(&lines.end) && is_continued()
    })
}

/// A blank line has none.
fn indent(line: &[u8]) -> Option<usize> {
    line.iter().position(|byte| !byte.is_ascii_whitespace())
}

/// The function of `text` that is plainly `function` of `old_text` in a new place.
pub(crate) fn find_moved(function: &Function, old_text: &[u8], path: &str, text: &[u8]) -> Option<Function> {
    memchr::memmem::find(text, function.name.as_bytes())?;
    let (language, old_text, text) = (Language::of(path)?, source_text(old_text)?, source_text(text)?);
    let [old, new] = [&old_text, &text].map(|text| FileSymbols::new(language, text));
    let (_, was) = old.functions().find(|(it, _)| it.name == function.name && it.lines == function.lines)?;
    let calls_namesake = |file: &FileSymbols<'_>, it: &Definition| {
        file.body_tokens(it).any(|at| file.code.text(at) == function.name && file.code.text(at + 1) == "(")
    };
    let (body, was_calling) = (old.body(was), calls_namesake(&old, was));
    let namesakes = new.functions().filter(|(it, _)| it.name == function.name).take(MOST_NAMESAKES);
    let scored = namesakes
        .filter(|(_, it)| was_calling || !calls_namesake(&new, it))
        .map(|(found, it)| (body.likeness(&new.body(it)), found));
    let (likeness, found) = scored.max_by_key(|(likeness, it)| (*likeness, it.owner == function.owner))?;
    (likeness >= MOVED_LIKENESS).then_some(found)
}

/// For each line, whether it holds only a comment or a docstring. It is empty where `functions` would be.
pub(crate) fn comment_lines(path: &str, text: &[u8]) -> Vec<bool> {
    let (Some(language), Some(text)) = (Language::of(path), source_text(text)) else { return Vec::new() };
    let code = SourceCode::new(language, &text);
    let mut is_comment = Vec::from_iter(code.source.lines().map(|line| !line.trim().is_empty()));
    for (at, token) in code.tokens.iter().enumerate() {
        let lines = is_comment.iter_mut().take(token.last_line() + 1).skip(token.line);
        lines.for_each(|line| *line = code.is_docstring(at));
    }
    is_comment
}
