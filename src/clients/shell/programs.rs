//! The files that well-known programs read, edit and move.

use super::{
    Shell,
    arguments::{Argument, CommandArguments, is_among},
    disk::join,
    effects::HazardAction,
    listings,
};
use crate::clients::edit::Change;

/// These programs change no file, other than through a redirection.
pub(super) const ONLY_LOOK: &str = ": [ basename cmp column comm cut date df diff dirname done du echo egrep esac exit export \
    false fgrep fi file for case grep hostname id jq ls md5sum od printenv printf ps pwd read readlink \
    realpath rg seq set sha256sum sleep stat test tr tree true type uname unset wait wc which whoami }";

impl Shell<'_> {
    pub(super) fn program(&mut self, program: &str, words: &[Argument], here: &str) {
        let parse = |valued| CommandArguments::parse(words, valued);
        let mentions = |list| words.iter().flatten().any(|word| is_among(word, list));
        match program {
            "cat" | "tac" | "less" | "more" => self.read(&parse("").operands, here),
            "head" | "tail" => self.read(&parse("-n -c --lines --bytes").operands, here),
            "nl" => self.read(&parse("-b -n -s -v -w").operands, here),
            "bat" | "batcat" => self.read(
                &parse("-r -l -m --line-range --language --style --level --max-lines --tail-lines").operands,
                here,
            ),
            "sed" | "gsed" => self.sed(words, here),
            "perl" => self.perl(words, here),
            "tee" => self.overwrite(&parse("").operands, here, Change::Unknown),
            "set-content" => self.edit(&parse("").operands, here, Change::Unknown),
            "truncate" => self.edit(&parse("-s --size -r --reference").operands, here, Change::Unknown),
            "rm" | "unlink" => self.remove(&parse(""), here),
            "cp" | "mv" => self.transfer(&parse("-t --target-directory -S"), here, program == "cp"),
            "git" => self.git(words, here),
            "gh" if matches!(parse("").operands[..], [Some("pr"), Some("checkout"), ..]) => {
                self.replaces_files(here);
                self.add_hazard("gh pr checkout", here, HazardAction::Switch(None));
            }
            "find" if mentions("-delete") => {
                let search = words.iter().filter(|word| word.as_deref() != Some("-delete"));
                let search = search.map(Option::as_deref).collect::<Option<Vec<_>>>();
                if let Some(found) = search.and_then(|search| listings::found(&search)) {
                    self.add_hazard("find -delete", here, HazardAction::Discard(found));
                }
                self.runs_unknown(here);
            }
            "find" if !mentions("-exec -execdir -ok -okdir -fprint -fprintf -fls") => {}
            "sort" if !parse("-k -t").has("-o --output") => {}
            "uniq" if parse("").operands.len() < 2 => {}
            _ if is_among(program, ONLY_LOOK) => {}
            _ => self.runs_unknown(here),
        }
    }

    pub(super) fn read(&mut self, files: &[Option<&str>], here: &str) {
        let paths = self.locate_all(files, here);
        self.work.read.extend(paths);
    }

    pub(super) fn edit(&mut self, files: &[Option<&str>], here: &str, change: Change) {
        self.targets(files, here).into_iter().for_each(|path| self.work.add_edit(path, change.clone()));
    }

    pub(super) fn overwrite(&mut self, files: &[Option<&str>], here: &str, change: Change) {
        self.targets(files, here).into_iter().for_each(|path| self.work.add_overwrite(path, change.clone()));
    }

    /// Locates files that are about to change.
    fn targets(&mut self, files: &[Option<&str>], here: &str) -> Vec<String> {
        let mut paths = self.locate_all(files, here);
        if paths.len() < files.len() {
            self.runs_unknown(here);
        }
        paths.retain(|path| !path.starts_with("/dev/"));
        if !paths.is_empty() {
            self.writes_in(here);
        }
        paths
    }

    fn remove(&mut self, given: &CommandArguments<'_>, here: &str) {
        if let Some(files) = self.fed.clone().filter(|_| given.operands.contains(&None)) {
            self.add_hazard("rm", here, HazardAction::Discard(files));
        }
        if given.has("-r -R --recursive") {
            let known = self.work.overwritten.len();
            self.overwrite(&given.operands, here, Change::Delete);
            self.add_hazard("rm -r", "", HazardAction::Remove(self.work.overwritten[known..].to_vec()));
        } else {
            self.edit(&given.operands, here, Change::Delete);
        }
    }

    fn sed(&mut self, words: &[Argument], here: &str) {
        const SCRIPT_FLAGS: &str = "-e -f --expression --file";
        // What follows `-i` in its word is the ending of a backup.
        let is_in_place = |word: &str| {
            let letters = word.strip_prefix('-').unwrap_or_default();
            letters.starts_with("-in-place")
                || letters.trim_start_matches(['n', 'E', 'r', 's', 'z']).starts_with('i')
        };
        let (in_place, words): (Vec<_>, Vec<_>) =
            words.iter().cloned().partition(|word| word.as_deref().is_some_and(is_in_place));
        let given = CommandArguments::parse(&words, SCRIPT_FLAGS);
        let files = given.operands.get(usize::from(!given.has(SCRIPT_FLAGS))..).unwrap_or_default();
        if !in_place.is_empty() {
            return self.edit(files, here, Change::Unknown);
        }
        let printed = words.iter().flatten().find_map(|word| {
            let (first, last) = word.strip_suffix('p')?.split_once(',')?;
            Some(first.parse().ok()?..=last.parse().ok()?)
        });
        let file = match files {
            [Some(file)] => Some(self.locate(here, file)),
            // As in `nl -ba a.rs | sed -n '4,9p'`.
            [] => self.work.read.last().cloned(),
            _ => None,
        };
        self.work.read_lines.extend(file.zip(printed));
        self.read(files, here);
    }

    fn perl(&mut self, words: &[Argument], here: &str) {
        let given = CommandArguments::parse(words, "-e -E -M -I");
        if given.has("-i") {
            let files = given.operands.get(usize::from(!given.has("-e -E"))..).unwrap_or_default();
            self.edit(files, here, Change::Unknown);
        }
        self.runs_unknown(here);
    }

    fn transfer(&mut self, given: &CommandArguments<'_>, here: &str, is_copy: bool) {
        // A backup, or the files of a copied folder, are not among the words.
        self.runs_unknown(here);
        let (sources, target) = match (&given.values("-t --target-directory")[..], &given.operands[..]) {
            ([folder], sources) => (sources, Some(*folder)),
            (_, [sources @ .., target]) if !given.has("-t --target-directory") => (sources, *target),
            (_, sources) => (sources, None),
        };
        let Some(target) = target.map(|target| join(here, target)) else {
            return self.edit(if is_copy { &[] } else { sources }, here, Change::Unknown);
        };
        let is_folder = self.disk.has_folder(&target);
        if !is_folder && sources.contains(&None) {
            self.work.add_edit(target.clone(), Change::Unknown);
        }
        for source in sources.iter().flatten().take(self.room()) {
            let name = source.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            let (source, inside) = (join(here, source), join(&target, name));
            // Before the move or after it. A renamed folder also leaves a folder at the target.
            let goes_inside = is_folder && (is_copy || self.disk.has(&source) || self.disk.has(&inside));
            let to = if goes_inside { inside } else { target.clone() };
            if !is_copy {
                self.work.add_move(source, to);
            } else if !self.disk.has_folder(&to) {
                self.work.add_edit(to, Change::Unknown);
            }
        }
    }
}
