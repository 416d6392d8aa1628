//! Whole functions, whose extent is read from indentation, since Ctags gives no end in several languages.

use std::ops::Range;

use super::{Tag, Tree, places};

pub struct Function<'a> {
    pub tag: &'a Tag,
    /// The lines of its file, each with its end.
    pub file: Vec<&'a str>,
    /// The lines between its signature and its closing line, counted from 0.
    pub body: Range<usize>,
    /// The line after its last.
    pub end: usize,
}

impl Function<'_> {
    pub fn indent(&self) -> &str {
        indent_of(self.file[self.tag.line])
    }

    /// Its text under another name, after a blank line.
    pub fn renamed(&self, name: &str) -> String {
        let mut text = self.file[self.tag.line..self.end].concat();
        let place = places(&text, &self.tag.name).next().expect("a function's first line has its name");
        text.replace_range(place..place + self.tag.name.len(), name);
        format!("\n{text}")
    }
}

impl Tree {
    /// None for a class, a declaration, or a function on one line.
    pub fn function<'a>(&'a self, tag: &'a Tag) -> Option<Function<'a>> {
        let text = self.files.get(&tag.path).filter(|text| tag.kind != "class" && text.ends_with('\n'))?;
        let file = Vec::from_iter(text.split_inclusive('\n'));
        places(file.get(tag.line)?, &tag.name).next()?;
        let (body, end) = extent(&file, tag.line, tag.path.ends_with(".rb"))?;
        Some(Function { tag, file, body, end })
    }

    /// The other functions in the same file, scope and depth.
    pub fn siblings<'a>(&'a self, function: &Function) -> Vec<Function<'a>> {
        let own = function.tag;
        let is_sibling = |tag: &&Tag| {
            (&tag.path, &tag.scope, &tag.kind) == (&own.path, &own.scope, &own.kind) && tag.line != own.line
        };
        let siblings = self.tags().filter(is_sibling).filter_map(|tag| self.function(tag));
        siblings.filter(|other| other.indent() == function.indent()).collect()
    }
}

/// The body and the end of the function that starts at line `start`.
fn extent(lines: &[&str], start: usize, opens_unmarked: bool) -> Option<(Range<usize>, usize)> {
    let depth = indent_of(lines[start]).len();
    let is_outside = |line: &str| !line.trim().is_empty() && indent_of(line).len() <= depth;
    let ends_signature = |line: &str| opens_unmarked || line.trim_end().ends_with(['{', ':', ';', '}']);
    let opening = (start..lines.len()).find(|&number| ends_signature(lines[number]))?;
    let after = (opening + 1..lines.len()).find(|&number| is_outside(lines[number])).unwrap_or(lines.len());
    let last = (opening + 1..after).rfind(|&number| !lines[number].trim().is_empty())?;
    let closing = lines.get(after).filter(|line| indent_of(line).len() == depth).map(|line| line.trim());
    let end = match closing {
        Some("}" | "};" | "end") => after + 1,
        _ if lines[opening].trim_end().ends_with(':') => last + 1,
        _ => return None,
    };
    Some((opening + 1..last + 1, end))
}

pub fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_ends_at_its_brace_or_where_its_indentation_does() {
        let of = |text: &str| extent(&Vec::from_iter(text.split_inclusive('\n')), 0, false);
        assert_eq!(of("def a(\n    b,\n):\n    c\n\n    d\n\n\ndef e():\n"), Some((3..6, 6)));
        assert_eq!(of("int a(void)\n{\n\tb();\n}\n\nint c;\n"), Some((2..3, 4)));
        assert_eq!(of("fn a();\nfn b() {\n    c\n}\n"), None);
    }
}
