use super::*;

#[test]
fn reading_only_the_changed_pieces_gives_the_whole_files_answer() {
    let go = "// Package p is small.\npackage p\n\nfunc first_one() {}\n\nfunc kept() {\n\ts := `\n\ntext\n\nmore`\n\tg(s)\n}\n\nfunc last() {}";
    for (old, new) in [
        ("first_one", "renamed_one"),
        ("g(s)", "load_user(s)"),
        ("func first_one() {}\n\n", ""),
        ("func last() {}", "func last() {}\n\nfunc added() { load_user() }"),
    ] {
        in_each_form([go, &go.replace(old, new)], |[before, after]| {
            let file = revision("p/a.go", &before, &after);
            let answer = |it: Summary| {
                let removed = Vec::from_iter(it.removals.iter().map(|it| it.old.clone()));
                (removed, it.digest(), it.may_have_added("added"), it.may_have_added("last"))
            };
            assert_eq!(answer(Summary::of(&file)), answer(Summary::of_whole(&file)), "{after}");
        });
    }
}

#[test]
fn a_function_added_far_from_a_removed_one_is_not_its_successor() {
    let before = "def load_user(): pass\n\ndef kept(): pass\n";
    let removing = revision("a.py", before, "def kept(): pass\n\ndef other(): pass\n");
    let found =
        summary(&removing).removals[0].breaks(&revision("b.py", "", "load_user()"), &Remains::default());
    assert!(found.is_some_and(|it| it.is_gone && it.new.is_none()));
}
