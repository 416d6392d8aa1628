//! Two branches that git merges cleanly, though together they hold a fault of a known kind.

use anyhow::Result;
use fastrand::Rng;
use serde::Serialize;

use super::Kind;
use super::sequences::{self, Sequence};
use crate::git::Import;
use crate::plant::functions::{Function, indent_of};
use crate::plant::uses::Change;
use crate::plant::{Tag, Tree, places};
use crate::play::judge::Judge;

const BASE: &str = "refs/heads/main";
/// The default branch.
pub const FIRST: &str = "refs/heads/first";
/// The branch that is checked.
pub const SECOND: &str = "refs/heads/second";

/// The lines of body that leave room for two changes, and make a function worth not writing twice.
const FEWEST_LINES: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    UndoneByResolution,
    UndoneByReset,
    Markers,
    Number,
    Duplicate,
    Copy,
    UseOfRenamed,
    UseWithoutParameter,
    UseWithoutField,
    Overlap,
}

impl Fault {
    pub const ALL: [Self; 10] = [
        Self::UndoneByResolution,
        Self::UndoneByReset,
        Self::Markers,
        Self::Number,
        Self::Duplicate,
        Self::Copy,
        Self::UseOfRenamed,
        Self::UseWithoutParameter,
        Self::UseWithoutField,
        Self::Overlap,
    ];

    pub fn kind(self) -> Kind {
        match self {
            Self::UndoneByResolution | Self::UndoneByReset => Kind::Undone,
            Self::Markers => Kind::Markers,
            Self::Number => Kind::Number,
            Self::Duplicate => Kind::Duplicate,
            Self::Copy => Kind::Copy,
            Self::UseOfRenamed | Self::UseWithoutParameter | Self::UseWithoutField => Kind::Use,
            Self::Overlap => Kind::Overlap,
        }
    }
}

/// The commits of one plant, and the files that they change.
#[derive(Default)]
struct Plant {
    import: Import,
    paths: Vec<String>,
}

impl Plant {
    fn commit(mut self, branch: &str, parent: &str, path: &str, text: impl AsRef<[u8]>) -> Self {
        let parent = Some(parent).filter(|&parent| parent != branch);
        self.import.commit(branch, parent, "Work").write(path, text.as_ref(), false);
        if !self.paths.iter().any(|known| known == path) {
            self.paths.push(path.to_owned());
        }
        self
    }
}

pub struct Planter<'a> {
    judge: &'a Judge,
    pub tree: Tree,
    sequences: Vec<Sequence>,
}

impl<'a> Planter<'a> {
    pub fn new(judge: &'a Judge) -> Result<Self> {
        let sequences = sequences::among(judge.readable_files(&judge.head)?);
        Ok(Self { judge, tree: Tree::read(judge)?, sequences })
    }

    /// Sets `FIRST` and `SECOND`, and returns the files of the fault. None if the definition does not lend itself.
    pub fn plant(&self, fault: Fault, tag: &Tag, random: &mut Rng) -> Result<Option<Vec<String>>> {
        let function = self.tree.function(tag);
        let long = || function.as_ref().filter(|function| function.body.len() >= FEWEST_LINES);
        let plant = match fault {
            Fault::UseOfRenamed => return self.broken_use(tag, Change::Rename, random),
            Fault::UseWithoutParameter => return self.broken_use(tag, Change::NewParameter, random),
            Fault::UseWithoutField => function.as_ref().and_then(|function| self.missing_field(function)),
            Fault::Number => self.taken_number(random)?,
            Fault::UndoneByResolution => long().map(|function| self.resolution(function)),
            Fault::UndoneByReset => long().and_then(|function| self.reset(function, random)),
            Fault::Markers => long().map(|function| self.markers(function)),
            Fault::Duplicate => function.as_ref().and_then(|function| self.duplicate(function, random)),
            Fault::Copy => long().and_then(|function| self.copy(function, random)),
            Fault::Overlap => long().map(|function| self.overlap(function)),
        };
        let Some(Plant { import, paths }) = plant else { return Ok(None) };
        import.run(self.judge.root())?;
        Ok(self.judge.conflicts(FIRST, SECOND)?.is_empty().then_some(paths))
    }

    /// Each side changes one file of the repository's newest commit.
    fn sides(&self, first: (&str, impl AsRef<[u8]>), second: (&str, impl AsRef<[u8]>)) -> Plant {
        let head = &self.judge.head;
        Plant::default().commit(FIRST, head, first.0, first.1).commit(SECOND, head, second.0, second.1)
    }

    fn broken_use(&self, tag: &Tag, change: Change, random: &mut Rng) -> Result<Option<Vec<String>>> {
        let site = self.tree.plant_use(self.judge, tag, change, random)?;
        Ok(site.map(|site| vec![site.path.to_owned()]))
    }

    /// The sides conflict at the top of the function. The merge keeps its own file, without the fix further down.
    fn resolution(&self, function: &Function) -> Plant {
        let (path, top, bottom) = (&function.tag.path, function.body.start, function.body.end - 1);
        let ours = with_calls(function, &[(top, "prepare_ours")]);
        let theirs = with_calls(function, &[(top, "prepare_theirs"), (bottom, "apply_landed_fix")]);
        let mut plant = self.sides((path, theirs), (path, ours));
        plant.import.commit(SECOND, None, "Merge main").merge(FIRST);
        plant
    }

    /// The branch is squashed onto the default branch with its old files, as `git reset --soft main` does.
    fn reset(&self, function: &Function, random: &mut Rng) -> Option<Plant> {
        let path = &function.tag.path;
        let landed = with_calls(function, &[(function.body.end - 1, "apply_landed_fix")]);
        let plant = Plant::default().commit(FIRST, &self.judge.head, path, landed);
        let mut plant = plant.commit(SECOND, FIRST, path, function.file.concat());
        let (other, text) = self.another_file(path, random)?;
        plant.import.write(other, format!("{text}\ndo_own_work()\n").as_bytes(), false);
        Some(plant)
    }

    fn markers(&self, function: &Function) -> Plant {
        let (path, top) = (&function.tag.path, function.body.start);
        let theirs = format!("=======\n{}>>>>>>> main\n", function.file[top + 1]);
        let marked = with_lines(&function.file, &[(top, "<<<<<<< HEAD\n".to_owned()), (top + 1, theirs)]);
        self.sides((path, function.file.concat()), (path, marked))
    }

    fn taken_number(&self, random: &mut Rng) -> Result<Option<Plant>> {
        let Some(Sequence { entries, next }) = random.choice(&self.sequences) else { return Ok(None) };
        let [one, other] = [(); 2].map(|()| &entries[random.usize(..entries.len())]);
        if one.name() == other.name() {
            return Ok(None);
        }
        let texts = self.judge.read(&[&one.blob, &other.blob])?;
        let mut plant = self.sides((&one.path_at(*next), &texts[0]), (&other.path_at(*next), &texts[1]));
        // A finding may name a numbered folder in place of the file in it.
        for (path, entry) in plant.paths.iter_mut().zip([one, other]) {
            path.truncate(path.rfind(entry.name()).map_or(path.len(), |at| at + entry.name().len()));
        }
        Ok(Some(plant))
    }

    /// Both add the function under one new name, in different places of its scope.
    fn duplicate(&self, function: &Function, random: &mut Rng) -> Option<Plant> {
        let (path, sibling) = (&function.tag.path, random.choice(self.tree.siblings(function))?);
        let added_at = |end| with_lines(&function.file, &[(end, function.renamed(&new_name(function)))]);
        Some(self.sides((path, added_at(function.end)), (path, added_at(sibling.end))))
    }

    /// The function is taken out of the base. One side puts it back, and the other adds it elsewhere, renamed.
    fn copy(&self, function: &Function, random: &mut Rng) -> Option<Plant> {
        let (path, lines) = (&function.tag.path, &function.file);
        let (other, text) = self.another_file(path, random).filter(|_| function.indent().is_empty())?;
        let without = [&lines[..function.tag.line], &lines[function.end..]].concat().concat();
        let plant = Plant::default().commit(BASE, &self.judge.head, path, without);
        let copy = text.clone() + &function.renamed(&new_name(function));
        Some(plant.commit(FIRST, BASE, path, lines.concat()).commit(SECOND, BASE, other, copy))
    }

    /// One side gives a Rust struct a field. The other adds a copy of a function that builds that struct.
    fn missing_field(&self, function: &Function) -> Option<Plant> {
        let body = function.file[function.body.clone()].concat();
        if !function.tag.path.ends_with(".rs") || body.contains("..") {
            return None;
        }
        let is_built = |tag: &&Tag| {
            let opens = |at: usize| body[at + tag.name.len()..].starts_with(" {");
            tag.kind == "struct" && places(&body, &tag.name).any(opens)
        };
        let record = self.tree.tags().find(is_built)?;
        let is_unique =
            self.tree.tags().filter(|tag| tag.kind == "struct" && tag.name == record.name).count() == 1;
        let lines = Vec::from_iter(self.tree.files[&record.path].split_inclusive('\n'));
        let opening = lines.get(record.line).filter(|line| is_unique && line.trim_end().ends_with('{'))?;
        let field = format!("{}    pub is_planted: bool,\n", indent_of(opening));
        let copy = with_lines(&function.file, &[(function.end, function.renamed(&new_name(function)))]);
        Some(self.sides(
            (&record.path, with_lines(&lines, &[(record.line + 1, field)])),
            (&function.tag.path, copy),
        ))
    }

    fn overlap(&self, function: &Function) -> Plant {
        let (path, body) = (&function.tag.path, &function.body);
        let with_call = |line, name| with_calls(function, &[(line, name)]);
        self.sides((path, with_call(body.start, "begin_work")), (path, with_call(body.end - 1, "end_work")))
    }

    /// A file in the same language.
    fn another_file(&self, path: &str, random: &mut Rng) -> Option<(&String, &String)> {
        let is_alike = |other: &str| other != path && other.rsplit('.').next() == path.rsplit('.').next();
        random.choice(Vec::from_iter(self.tree.files.iter().filter(|(other, _)| is_alike(other))))
    }
}

fn new_name(function: &Function) -> String {
    format!("{}Anew", function.tag.name)
}

/// The function's file, with a call of each name put before a line.
fn with_calls(function: &Function, calls: &[(usize, &str)]) -> String {
    let indent = indent_of(function.file[function.body.end - 1]);
    let lines = calls.iter().map(|&(line, name)| (line, format!("{indent}{name}();\n")));
    with_lines(&function.file, &Vec::from_iter(lines))
}

/// A file with each text put before a line. The texts are in the order of their lines.
fn with_lines(file: &[&str], texts: &[(usize, String)]) -> String {
    let mut lines = file.to_vec();
    texts.iter().rev().for_each(|(line, text)| lines.insert(*line, text));
    lines.concat()
}
