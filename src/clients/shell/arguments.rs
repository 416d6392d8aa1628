//! Tells a command's flags from its operands.

/// `None` stands for a word that only the shell can work out.
pub(super) type Argument = Option<String>;

#[derive(Default)]
pub(super) struct CommandArguments<'a> {
    /// Each flag comes with its value, if it takes one. A group such as `-am` is taken apart.
    flags: Vec<(String, Option<&'a str>)>,
    pub(super) operands: Vec<Option<&'a str>>,
    /// How many operands came before `--`.
    pub(super) before_dashes: Option<usize>,
}

impl<'a> CommandArguments<'a> {
    /// `valued` names the flags that take a value, with spaces between them.
    pub(super) fn parse(words: &'a [Argument], valued: &str) -> Self {
        let (mut parsed, mut words) = (Self::default(), words.iter().map(Option::as_deref));
        while let Some(word) = words.next() {
            match word {
                Some("--") => {
                    parsed.before_dashes = Some(parsed.operands.len());
                    parsed.operands.extend(words.by_ref());
                }
                Some(flag) if flag.len() > 1 && flag.starts_with('-') => {
                    parsed.add_flags(flag, valued, || words.next().flatten());
                }
                _ => parsed.operands.push(word),
            }
        }
        parsed
    }

    /// The flags before the first operand, and how many words they take up.
    pub(super) fn leading_flags(words: &'a [Argument], valued: &str) -> (Self, usize) {
        let (mut parsed, mut count) = (Self::default(), 0);
        while let Some(Some(flag)) = words.get(count)
            && flag.starts_with('-')
        {
            count += 1;
            parsed.add_flags(flag, valued, || {
                let value = words.get(count)?;
                count += 1;
                value.as_deref()
            });
        }
        (parsed, count)
    }

    /// Adds a long flag, or each of a group of short ones.
    fn add_flags(&mut self, word: &'a str, valued: &str, next_word: impl FnOnce() -> Option<&'a str>) {
        if word.starts_with("--") {
            return self.flags.push(match word.split_once('=') {
                Some((name, value)) => (name.to_owned(), Some(value)),
                None => (word.to_owned(), is_among(word, valued).then(next_word).flatten()),
            });
        }
        for (at, letter) in word.char_indices().skip(1) {
            let (flag, rest) = (format!("-{letter}"), &word[at + letter.len_utf8()..]);
            if is_among(&flag, valued) {
                return self.flags.push((flag, if rest.is_empty() { next_word() } else { Some(rest) }));
            }
            self.flags.push((flag, None));
        }
    }

    /// Whether any of these flags was given.
    pub(super) fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|(flag, _)| is_among(flag, names))
    }

    pub(super) fn values(&self, names: &str) -> Vec<&'a str> {
        self.flags.iter().filter(|(flag, _)| is_among(flag, names)).filter_map(|(_, value)| *value).collect()
    }
}

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}
