//! Rewrites PowerShell's commands for files as the POSIX ones that do the same.

use super::arguments::{Argument, is_among};

const COMMANDS: [(&str, &str); 10] = [
    ("cat", "get-content gc cat type"),
    ("tee", "set-content sc add-content ac clear-content clc out-file tee-object tee new-item ni"),
    ("rm", "remove-item ri rm del erase rd rmdir"),
    ("mv", "move-item mi mv move"),
    ("rename", "rename-item rni ren"),
    ("cp", "copy-item cpi cp copy"),
    ("cd", "set-location sl cd chdir"),
    ("pushd", "push-location pushd"),
    ("popd", "pop-location popd"),
    (
        "true",
        "get-childitem gci dir get-item get-location get-command select-string sls select-object select \
         where-object sort-object measure-object format-table format-list out-string out-null test-path \
         write-output write-host",
    ),
];

const VALUED: &str = "-value -encoding -totalcount -head -first -tail -last -filter -include -exclude \
    -erroraction -ea -itemtype -type -delimiter -inputobject -width -readcount";

/// Other programs, such as git, get their words as they are.
pub(super) fn translate(words: Vec<Argument>) -> Vec<Argument> {
    let name = words.first().cloned().flatten().unwrap_or_default().to_lowercase();
    let Some((program, _)) = COMMANDS.into_iter().find(|(_, names)| is_among(&name, names)) else {
        return words;
    };
    let (mut flags, mut paths, mut target) = (Vec::new(), Vec::new(), None);
    let mut words = words.into_iter().skip(1);
    while let Some(word) = words.next() {
        match word.as_ref().filter(|word| word.starts_with('-')).map(|flag| flag.to_lowercase()).as_deref() {
            None => paths.push(word),
            Some("-whatif") => return Vec::new(),
            Some("-path" | "-literalpath" | "-filepath") => {
                paths.splice(..0, words.next());
            }
            Some("-destination" | "-newname") => target = words.next(),
            Some(flag) if flag.len() > 1 && "-recurse".starts_with(flag) => flags.push(Some("-r".to_owned())),
            Some(flag) if is_among(flag, VALUED) => drop(words.next()),
            Some(_) => {}
        }
    }
    paths.extend(target);
    let program = match (program, &mut paths[..]) {
        ("rename", [Some(old), Some(new)]) => {
            new.insert_str(0, &old[..old.rfind('/').map_or(0, |slash| slash + 1)]);
            "mv"
        }
        // What follows the path is the text to write.
        ("tee", _) => {
            paths.truncate(1);
            "set-content"
        }
        _ => program,
    };
    [Some(program.to_owned())].into_iter().chain(flags).chain(paths).collect()
}
