//! Holds the source to the table of layers in `ARCHITECTURE.md`.

use std::{fs, path::Path};

/// The folders in the order of the table.
fn layers(root: &Path) -> Vec<String> {
    let page = fs::read_to_string(root.join("ARCHITECTURE.md")).unwrap();
    let table = page
        .lines()
        .skip_while(|line| !line.starts_with("| Folder"))
        .take_while(|line| line.starts_with('|'));
    table.filter_map(|row| Some(row.strip_prefix("| `")?.split_once("/`")?.0.to_owned())).collect()
}

/// The source of a layer without its comments and tests, file by file.
fn sources(folder: &Path) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.file_stem().is_some_and(|stem| stem == "tests") {
            continue;
        } else if path.is_dir() {
            files.extend(sources(&path));
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            let text = fs::read_to_string(&path).unwrap().replace('\r', "");
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            files.push((
                path.display().to_string(),
                code.filter(|line| !line.trim_start().starts_with("//")).collect(),
            ));
        }
    }
    files
}

/// The first part of each path that starts at `crate::`, also within braces.
fn imported(code: &str) -> Vec<&str> {
    let name = |text: &'_ str| {
        text.trim_start().split(|it: char| !it.is_alphanumeric() && it != '_').next().map(str::len)
    };
    let mut names = Vec::new();
    for rest in code.split("crate::").skip(1) {
        let mut starts = vec![0];
        if rest.starts_with('{') {
            let mut depth = 0;
            for (at, sign) in rest.char_indices() {
                depth += i32::from(sign == '{') - i32::from(sign == '}');
                starts.extend((depth == 1 && matches!(sign, '{' | ',')).then_some(at + 1));
                if depth == 0 {
                    break;
                }
            }
        }
        names
            .extend(starts.into_iter().filter_map(|at| Some(&rest[at..].trim_start()[..name(&rest[at..])?])));
    }
    names
}

#[test]
fn each_layer_imports_only_those_above_it_in_the_table() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let layers = layers(root);
    let folders =
        fs::read_dir(root.join("src")).unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir());
    assert_eq!(folders.count(), layers.len(), "the table must list every folder of src/");
    let mut faults = Vec::new();
    for (position, layer) in layers.iter().enumerate() {
        for (file, code) in sources(&root.join("src").join(layer)) {
            let is_below = |name: &&str| layers[position + 1..].iter().any(|later| later == name);
            faults.extend(
                imported(&code).into_iter().filter(is_below).map(|name| format!("{file} imports {name}")),
            );
        }
    }
    assert_eq!(faults, [""; 0]);
    assert_eq!(imported("use crate::{a::{b, c}, d}; crate::e::f()").join(" ").trim(), "a d e");
}

#[test]
fn the_pure_parts_do_no_io() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let parts = ["code", "notes", "advice/decide", "advice/words"];
    let uses_io = |(_, code): &(String, String)| {
        ["fs::", "process::", "Repository", "Link"].iter().any(|it| code.contains(it))
    };
    let impure = parts.iter().flat_map(|part| sources(&src.join(part))).filter(uses_io).map(|(file, _)| file);
    assert_eq!(Vec::from_iter(impure), [""; 0]);
}
