use super::*;

fn are_copies(ending: &str, ours: &str, theirs: &str) -> bool {
    let paths = ["a", "b"].map(|stem| format!("{stem}.{ending}"));
    in_each_form([ours, theirs], |[ours, theirs]| {
        let (ours, theirs) = (revision(&paths[0], "", &ours), revision(&paths[1], "", &theirs));
        let is_found = !copies(&ours, &theirs).is_empty();
        assert!(!is_found || summary(&ours).may_copy(&summary(&theirs)));
        is_found
    })
}

const PLURAL: &str =
    "def plural(count, word):\n    if count == 1:\n        return word\n    return word + \"s\"";
const METHOD: &str = "func (a *A) Load(id int) (*Row, error) {\n\trow, err := a.db.Find(id)\n\tif err != nil {\n\t\treturn nil, fmt.Errorf(\"load: %w\", err)\n\t}\n\treturn row.Clone(), nil\n}";

#[test]
fn a_helper_is_found_under_other_names_and_layouts() {
    for theirs in [
        PLURAL.to_owned(),
        PLURAL.replace("plural", "with_ending"),
        PLURAL.replace("count", "n").replace("word", "noun").replace('"', "'"),
        PLURAL.replace("count, word):", "count: int, word: str) -> str:\n    \"\"\"Adds an s.\"\"\""),
    ] {
        assert!(are_copies("py", PLURAL, &theirs), "{theirs}");
    }
    let private = METHOD.replace("Load", "load");
    assert!(are_copies("go", &private, &private.replace("*A", "*B")));
}

#[test]
fn boilerplate_and_other_logic_are_no_copies() {
    let named = |name: &str| PLURAL.replace("plural", name);
    let constructor = format!("class A:\n    {}", named("__init__").replace('\n', "\n    "));
    for text in
        [&named("test_plural"), &named("main"), &constructor, "def name(user):\n    return user.profile.name"]
    {
        assert!(!are_copies("py", text, text), "{text}");
    }
    assert!(!are_copies(
        "py",
        PLURAL,
        "def plural(count, word):\n    if count > 9:\n        return 'many'\n    return str(count)"
    ));
    let parallel = METHOD.replace("Load", "LoadLink").replace("Find", "FindLink");
    assert!(!are_copies("go", METHOD, &parallel));
    let helper = "function pad(a) {\n  return a.length < 2 ? '0' + a.trim() : a\n}";
    assert!(are_copies("ts", helper, helper));
    let wrapper = "function list(a) {\n  return run({ sql: () => query(a), cache: () => kept(a) })\n}\nfunction query(a) {}";
    assert!(!are_copies("ts", wrapper, &wrapper.replace("list", "count")));
    for text in [helper.replace("pad", "GET"), format!("it('a', () => {{\n{helper}\n}})")] {
        assert!(!are_copies("ts", &text, &text), "{text}");
    }
    assert!(!are_copies("go", METHOD, &METHOD.replace("*A", "*B")));
}

#[test]
fn only_new_functions_in_different_files_count() {
    let edited = format!("import os\n{PLURAL}");
    assert!(copies(&revision("a.py", PLURAL, &edited), &revision("b.py", "", PLURAL)).is_empty());
    assert!(copies(&revision("a.py", "", &edited), &revision("a.py", "", PLURAL)).is_empty());
    let [ours, theirs] = &copies(&revision("a.py", "", &edited), &revision("b.py", "", PLURAL))[0];
    assert_eq!((ours.line, theirs.line, ours.heading.as_str()), (2, 1, "def plural(count, word):"));
}
