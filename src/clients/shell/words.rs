//! Cuts a command line into simple commands. It runs nothing, and takes time in proportion to the line.

use super::Dialect;

/// Substitutions are read by recursion. What lies deeper ends the reading.
const MOST_NESTED: usize = 24;
/// A longer word's braces are not expanded.
const LONGEST_LIST: usize = 256;

#[derive(Debug, PartialEq)]
pub(super) enum ShellStep {
    /// A subshell begins. A `cd` lasts only as long as its own.
    Open,
    Close,
    Run(SimpleCommand),
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct SimpleCommand {
    pub(super) words: Vec<Word>,
    pub(super) input: Vec<Word>,
    pub(super) output: Vec<Word>,
    pub(super) here_document: String,
    /// `&&` or `||` follows, so the line allows for its failure.
    pub(super) is_tested: bool,
    pub(super) joint: Joint,
}

/// What joins a command to the one before it.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub(super) enum Joint {
    /// The command is the first of its line or substitution.
    #[default]
    Start,
    /// `&&`, after which an earlier failure is still the line's status.
    And,
    Pipe,
    /// `;`, `&`, `||` or a line end.
    Sequence,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Word {
    /// The word without its quotes. It is incomplete where `is_unknown` is set.
    pub(super) text: String,
    /// Only the shell can work out some of the word, as with `$FILE`.
    pub(super) is_unknown: bool,
    /// Some of the word is what a command prints.
    pub(super) is_output: bool,
    pub(super) is_pattern: bool,
    /// The word begins with `$(git rev-parse --show-toplevel)`.
    pub(super) is_from_root: bool,
    /// The word begins with `~` or `$HOME`, which its text has as `~`.
    pub(super) is_from_home: bool,
    /// The word has a list such as `{a,b}`.
    pub(super) has_braces: bool,
}

impl Word {
    /// The texts that it stands for. There are none if only the shell can tell.
    pub(super) fn texts(&self) -> Option<Vec<String>> {
        let text = Some(&self.text).filter(|_| !self.is_unknown)?;
        if !self.has_braces {
            return Some(vec![text.clone()]);
        }
        let (start, rest) = text.split_once('{').filter(|_| text.len() <= LONGEST_LIST)?;
        let (list, end) =
            rest.split_once('}').filter(|(list, _)| list.contains(',') && !rest.contains('{'))?;
        Some(list.split(',').map(|choice| [start, choice, end].concat()).collect())
    }
}

pub(super) fn split(line: &str, dialect: Dialect) -> Vec<ShellStep> {
    let mut lexer = ShellLexer { rest: line, dialect, steps: Vec::new(), awaited: Vec::new(), nesting: 0 };
    lexer.list(None);
    lexer.steps
}

struct ShellLexer<'a> {
    rest: &'a str,
    dialect: Dialect,
    steps: Vec<ShellStep>,
    /// Here-documents that start on the next line: their command's place, and their last line.
    awaited: Vec<(usize, String)>,
    nesting: usize,
}

impl ShellLexer<'_> {
    fn take(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn take_if(&mut self, is_wanted: impl Fn(char) -> bool) -> Option<char> {
        let next = self.rest.chars().next().filter(|next| is_wanted(*next))?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    /// Passes over `NAME` or `{NAME}`, but not over the start of a longer name.
    fn take_variable(&mut self, name: &str) -> bool {
        let is_longer = |rest: &str| rest.starts_with(|it: char| it.is_alphanumeric() || it == '_');
        let bare = self.rest.strip_prefix(name).filter(|rest| !is_longer(rest));
        let braced = || self.rest.strip_prefix('{')?.strip_prefix(name)?.strip_prefix('}');
        bare.or_else(braced).map(|rest| self.rest = rest).is_some()
    }

    /// Gives what comes before `end`, and passes over both.
    fn take_through(&mut self, end: &str) -> &str {
        let taken;
        (taken, self.rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        taken
    }

    /// Reads commands up to `closer`, which ends a substitution.
    fn list(&mut self, closer: Option<char>) {
        let (mut command, mut endings, mut open) = (SimpleCommand::default(), Vec::new(), 0_usize);
        while let Some(next) = self.rest.chars().next() {
            let is_powershell = self.dialect == Dialect::PowerShell;
            if self.take_if(|it| matches!(it, ' ' | '\t' | '\r')).is_some() || self.take("\\\n") {
                continue;
            } else if next == '#' {
                self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
            } else if self.take("<(") || self.take(">(") {
                self.substitution(')');
                command.words.push(Word { is_unknown: true, ..Word::default() });
            } else if matches!(next, '<' | '>') || self.rest.starts_with("&>") {
                self.redirection(&mut command, &mut endings, closer);
            } else if !is_powershell && self.take("((") {
                self.take_through("))");
            } else if !is_powershell && self.take("[[ ") {
                self.take_through("]]");
            } else if self.is_separator(next, closer) {
                let is_double = self.take("&&") || self.take("||");
                if !is_double {
                    self.take_if(|_| true);
                }
                let joint = match (next, is_double) {
                    ('&', true) => Joint::And,
                    ('|', false) => Joint::Pipe,
                    // A line end or a bracket may follow `&&` or a pipe.
                    (_, false) if command.words.is_empty() => command.joint,
                    _ => Joint::Sequence,
                };
                command.is_tested = is_double;
                self.end(&mut command, &mut endings);
                command.joint = joint;
                match next {
                    _ if Some(next) == closer && (open == 0 || next == '`') => break,
                    '\n' => self.read_here_documents(closer),
                    '(' => {
                        open += 1;
                        self.steps.push(ShellStep::Open);
                    }
                    ')' if open > 0 => {
                        open -= 1;
                        self.steps.push(ShellStep::Close);
                    }
                    _ => {}
                }
            } else {
                let word = self.word(closer);
                let is_descriptor = self.rest.starts_with(['<', '>']) && word.text.parse::<u8>().is_ok();
                if !is_descriptor && word != Word::default() {
                    command.words.push(word);
                }
            }
        }
        self.end(&mut command, &mut endings);
        self.steps.extend((0..open).map(|_| ShellStep::Close));
    }

    fn is_separator(&self, next: char, closer: Option<char>) -> bool {
        ";&|\n()".contains(next)
            || Some(next) == closer
            || (self.dialect == Dialect::PowerShell && matches!(next, '{' | '}'))
    }

    fn end(&mut self, command: &mut SimpleCommand, endings: &mut Vec<String>) {
        let command = std::mem::take(command);
        if !(command.words.is_empty() && command.input.is_empty() && command.output.is_empty()) {
            self.steps.push(ShellStep::Run(command));
        }
        let place = self.steps.len().saturating_sub(1);
        self.awaited.extend(endings.drain(..).map(|ending| (place, ending)));
    }

    fn redirection(&mut self, command: &mut SimpleCommand, endings: &mut Vec<String>, closer: Option<char>) {
        const OPERATORS: [&str; 12] =
            ["<<<", "<<-", "&>>", "<<", ">>", ">|", "&>", ">&", "<&", "<>", "<", ">"];
        let operator = OPERATORS.into_iter().find(|operator| self.take(operator));
        while self.take_if(|it| matches!(it, ' ' | '\t')).is_some() {}
        let target = self.word(closer);
        match operator {
            _ if target == Word::default() => {}
            Some("<") => command.input.push(target),
            Some(">" | ">>" | ">|" | "&>" | "&>>") => command.output.push(target),
            Some("<<" | "<<-") => endings.push(target.text),
            _ => {}
        }
    }

    fn read_here_documents(&mut self, closer: Option<char>) {
        for (place, ending) in std::mem::take(&mut self.awaited) {
            let mut text = String::new();
            while !self.rest.is_empty() {
                // Bash lets a substitution close on the last line of its here-document.
                let after =
                    self.rest.strip_prefix(&*ending).filter(|it| closer.is_some() && it.starts_with(')'));
                if let Some(rest) = after {
                    self.rest = rest;
                    break;
                }
                let line = self.take_through("\n");
                if line.trim() == ending {
                    break;
                }
                text.extend([line, "\n"]);
            }
            if let Some(ShellStep::Run(command)) = self.steps.get_mut(place) {
                command.here_document = text;
            }
        }
    }

    fn word(&mut self, closer: Option<char>) -> Word {
        let (mut word, mut quote, is_posix) = (Word::default(), None, self.dialect == Dialect::Posix);
        while let Some(next) = self.rest.chars().next() {
            if quote.is_none() && (" \t\r<>".contains(next) || self.is_separator(next, closer)) {
                break;
            }
            self.take_if(|_| true);
            match (next, quote) {
                (_, Some(open)) if next == open => quote = None,
                ('\\', _) if !is_posix => word.text.push('/'),
                (_, Some('\'')) => word.text.push(next),
                ('\'' | '"', None) => quote = Some(next),
                ('`', _) if is_posix => {
                    (word.is_unknown, word.is_output) = (true, true);
                    self.substitution('`');
                }
                ('\\' | '`', _) => match self.take_if(|_| true) {
                    Some('\n') | None => {}
                    Some(escaped) if quote.is_none() || "\"\\$`".contains(escaped) => word.text.push(escaped),
                    Some(other) => word.text.extend([next, other]),
                },
                ('$', _) => self.expansion(&mut word, quote.is_some()),
                ('@', None) if !is_posix && self.rest.starts_with(['\'', '"']) => {
                    word.is_unknown = true;
                    self.take_through(if self.rest.starts_with('"') { "\n\"@" } else { "\n'@" });
                }
                // PowerShell lists several paths with commas.
                (',', None) if !is_posix => break,
                // A stash's name keeps its braces.
                ('@', None) if self.take("{") => {
                    word.text.push_str("@{");
                    word.text.extend(std::iter::from_fn(|| self.take_if(|it| it.is_ascii_digit())));
                    word.text.extend(self.take_if(|it| it == '}'));
                }
                ('{', None) if !self.rest.starts_with([' ', '\t', '\n', '}']) => {
                    word.has_braces = true;
                    word.text.push(next);
                }
                ('~', None) if word.text.is_empty() => {
                    word.is_from_home = true;
                    word.text.push(next);
                }
                _ => {
                    word.is_pattern |= quote.is_none() && matches!(next, '*' | '?' | '[');
                    word.text.push(next);
                }
            }
        }
        word
    }

    /// Reads what follows a `$`.
    fn expansion(&mut self, word: &mut Word, is_quoted: bool) {
        let is_first = *word == Word::default();
        if is_first && self.take("(git rev-parse --show-toplevel)") {
            word.is_from_root = true;
            return word.text.push('.');
        }
        if is_first && (self.take("(pwd)") || self.take_variable("PWD")) {
            return word.text.push('.');
        }
        if is_first && self.take_variable("HOME") {
            word.is_from_home = true;
            return word.text.push('~');
        }
        if self.dialect == Dialect::PowerShell && self.take_variable("null") {
            return word.text.push_str("/dev/null");
        }
        word.is_unknown = true;
        if self.take("((") {
            self.take_through("))");
        } else if self.take("(") {
            word.is_output = true;
            self.substitution(')');
        } else if self.take("{") {
            self.take_through("}");
        } else if !is_quoted && self.take("'") {
            while self
                .take_if(|_| true)
                .is_some_and(|next| next != '\'' && (next != '\\' || self.take_if(|_| true).is_some()))
            {
            }
        }
    }

    fn substitution(&mut self, closer: char) {
        if self.nesting == MOST_NESTED {
            self.rest = "";
            return;
        }
        self.nesting += 1;
        self.steps.push(ShellStep::Open);
        self.list(Some(closer));
        self.steps.push(ShellStep::Close);
        self.nesting -= 1;
    }
}
