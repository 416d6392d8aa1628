//! Where each definition starts and ends, and which one it is in.

use super::{
    definitions::{Definition, Sort},
    language::Language::*,
    tokens::SourceCode,
};

impl SourceCode<'_> {
    /// Takes definitions whose `whole` starts with their line, and stretches it over decorators and body.
    pub(super) fn measure(&self, definitions: &mut [Definition]) {
        // Going backwards lets a definition step over those inside it, so no token is visited twice.
        let mut ends = vec![0; self.tokens.len()];
        for definition in definitions.iter_mut().rev() {
            definition.whole.end = self.end_of(definition, &ends);
            ends[definition.head.start] = definition.whole.end;
        }
        let (mut open, mut previous) = (Vec::<(usize, usize)>::new(), None);
        for (index, definition) in definitions.iter_mut().enumerate() {
            let name = definition.head.start;
            definition.whole.start = match previous {
                Some(previous) if previous >= definition.whole.start => name,
                _ => self.first_decorator(definition.whole.start, previous.map_or(0, |at| at + 1)),
            };
            while open.pop_if(|(_, end)| *end <= name).is_some() {}
            definition.parent = open.last().map(|(parent, _)| *parent);
            open.push((index, definition.whole.end));
            previous = Some(name);
        }
    }

    /// The first token of the `@decorator`s or `#[attribute]`s above a line, no earlier than `floor`.
    fn first_decorator(&self, mut first: usize, floor: usize) -> usize {
        let mut at = first;
        while at > floor {
            at = self.tokens[at - 1].partner.unwrap_or(at).min(at - 1);
            if self.starts_line(at) && at >= floor {
                let is_decorator = match self.text(at) {
                    "@" => !matches!(self.language, Perl | Ruby),
                    "#" => self.text(at + 1) == "[",
                    sign => sign == "[" && self.language == CSharp,
                };
                if !is_decorator {
                    break;
                }
                first = at;
            }
        }
        first
    }

    /// The position after a definition's last token. `ends` has that of each later definition.
    fn end_of(&self, definition: &Definition, ends: &[usize]) -> usize {
        let margin = self.tokens[definition.whole.start].indent.unwrap_or(0);
        let is_directive = self.text(definition.whole.start) == "#";
        let has_braces = !self.language.indents_bodies() && !is_directive;
        let is_in_list = self.tokens[definition.head.start].within.is_some()
            && definition.sort == Sort::Value
            || self.language == JavaScript && matches!(definition.sort, Sort::Function | Sort::Value);
        let mut at = definition.head.start + 1;
        while let Some(token) = self.tokens.get(at) {
            if let Some(column) = token.indent.filter(|it| *it <= margin && self.before(at, 1) != "\\") {
                match token.text {
                    "end" if column == margin && self.language.indents_bodies() => return at + 1,
                    "rescue" | "ensure" if column == margin => {}
                    "{" | "where" if has_braces => {}
                    _ => return at,
                }
            }
            match token.text {
                ")" | "]" | "}" => return at,
                ";" if has_braces => return at + 1,
                "," if is_in_list => return at,
                "<" if has_braces => at = self.after_generics(at).unwrap_or(at + 1),
                sign => {
                    at = self.close(at).map_or(at + 1, |end| end + 1).max(ends[at]);
                    // Braces that more of the heading follows are part of a type, as in `(): { a: B } {`.
                    let goes_on = matches!(self.text(at), "{" | "=>" | "|" | "&" | "[" | "," | ";");
                    if sign == "{" && has_braces && definition.sort != Sort::Value && !goes_on {
                        return at;
                    }
                }
            }
        }
        self.tokens.len()
    }
}
