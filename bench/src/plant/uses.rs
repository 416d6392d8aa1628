//! Plants a broken use.
//!
//! One real line that calls a definition is taken out of the base. One branch puts it back, and the other
//! renames the definition everywhere or gives it a new first parameter.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::{Tag, Tree, parameter_in, places};
use crate::git::Import;
use crate::play::judge::Judge;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    Rename,
    NewParameter,
}

pub struct Site<'a> {
    pub path: &'a str,
    pub line: usize,
    pub text: &'a str,
}

impl Tree {
    /// Sets the branches `main`, `first` and `second`. There is no plant unless git merges the two cleanly.
    pub fn plant_use(
        &self,
        judge: &Judge,
        tag: &Tag,
        change: Change,
        random: &mut fastrand::Rng,
    ) -> Result<Option<Site<'_>>> {
        let Some(site) = random.choice(self.calls_of(tag)) else { return Ok(None) };
        let without_call = |path: &str, text: &str| -> String {
            let lines = text.split_inclusive('\n').enumerate();
            lines.filter(|(line, _)| (path, *line) != (site.path, site.line)).map(|(_, text)| text).collect()
        };
        let Some(changed) = self.changed(tag, change) else { return Ok(None) };
        let (mut import, whole) = (Import::default(), &self.files[site.path]);
        import.commit("refs/heads/main", Some(&judge.head), "Take a call out");
        import.write(site.path, without_call(site.path, whole).as_bytes(), false);
        import.commit("refs/heads/first", Some("refs/heads/main"), "Change a definition");
        changed
            .iter()
            .for_each(|(path, text)| import.write(path, without_call(path, text).as_bytes(), false));
        import.commit("refs/heads/second", Some("refs/heads/main"), "Add a call").write(
            site.path,
            whole.as_bytes(),
            false,
        );
        import.run(judge.root())?;
        Ok(judge.conflicts("first", "second")?.is_empty().then_some(site))
    }

    /// The lines in the same language that hold a whole call, and do not look like a comment or a string.
    fn calls_of(&self, tag: &Tag) -> Vec<Site<'_>> {
        let is_call = |text: &str| {
            let is_code = |before: &str| {
                !["//", "/*", "#", "`", ">>>"].iter().any(|mark| before.contains(mark))
                    && !before.trim_start().starts_with('*')
                    && ['"', '\''].iter().all(|quote| before.matches(*quote).count() % 2 == 0)
            };
            let is_whole = [('(', ')'), ('[', ']'), ('{', '}')]
                .iter()
                .all(|(open, close)| text.matches(*open).count() == text.matches(*close).count());
            is_whole
                && places(text, &tag.name)
                    .any(|at| text[at + tag.name.len()..].starts_with('(') && is_code(&text[..at]))
        };
        let is_declaration =
            |site: &Site| self.tags[&tag.name].iter().any(|it| it.path == site.path && it.line == site.line);
        let files = self
            .files
            .iter()
            .filter(|(path, text)| parameter_in(path) == parameter_in(&tag.path) && text.contains(&tag.name));
        files
            .flat_map(|(path, text)| {
                text.lines().enumerate().map(move |(line, text)| Site { path, line, text: text.trim() })
            })
            .filter(|site| site.text.contains(&tag.name) && is_call(site.text) && !is_declaration(site))
            .collect()
    }

    /// The files that the change rewrites, each with as many lines as before.
    fn changed(&self, tag: &Tag, change: Change) -> Option<BTreeMap<&str, String>> {
        let mut changed = BTreeMap::new();
        for (path, text) in self.files.iter().filter(|(_, text)| text.contains(&tag.name)) {
            let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
            for (number, line) in lines.iter_mut().enumerate() {
                let ends = Vec::from_iter(places(line, &tag.name).map(|at| at + tag.name.len()));
                let declares = self.tags[&tag.name].iter().any(|it| it.path == *path && it.line == number);
                match change {
                    Change::Rename => ends.iter().rev().for_each(|end| line.insert_str(*end, "Anew")),
                    Change::NewParameter if tag.kind == "class" => return None,
                    Change::NewParameter if declares => {
                        add_parameter(line, *ends.first()?, parameter_in(path)?)?
                    }
                    Change::NewParameter => {}
                }
            }
            changed.insert(path.as_str(), lines.concat());
        }
        Some(changed)
    }
}

/// Puts it first, after any receiver. A list that starts on the next line is left alone.
fn add_parameter(line: &mut String, after_name: usize, parameter: &str) -> Option<()> {
    let start = after_name + line[after_name..].find('(')? + 1;
    let end = start + line[start..].find([',', ')'])?;
    match line[start..end].trim() {
        "" | "void" => line.replace_range(start..end, parameter),
        first if ["self", "cls", "this"].iter().any(|word| places(first, word).next().is_some()) => {
            line.insert_str(end, &format!(", {parameter}"));
        }
        _ => line.insert_str(start, &format!("{parameter}, ")),
    }
    Some(())
}
