use std::fs;

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

fn parse(line: &str, dialect: Dialect) -> Work {
    let project = tempfile::tempdir().unwrap();
    for file in ["src/a", "src/db/x", "app/x", "renamed/x", "lib/a.js", "lib/b.js", "lib/.c.js", ".git/HEAD"]
    {
        let path = project.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
    }
    work(line, dialect, project.path(), "")
}

fn check(dialect: Dialect, cases: &[(&str, &str)]) {
    for (line, expected) in cases {
        let work = parse(line, dialect);
        let moved = work.moved.iter().map(|(from, to)| format!("{from}>{to}"));
        let edited = work.edited.iter().filter(|_| work.moved.is_empty()).map(|path| format!("edit:{path}"));
        let overwritten = work.overwritten.iter().map(|path| format!("over:{path}"));
        let all = Vec::from_iter(work.read.iter().cloned().chain(edited).chain(overwritten).chain(moved));
        assert_eq!(all.join(" "), *expected, "{line}");
    }
}

#[test]
fn plain_commands_are_understood() {
    check(
        Dialect::Posix,
        &[
            ("cat a 'b c' \"d\"\\ e", "a b c d e"),
            ("/bin/cat -n -- -a | head -n 5", "-a"),
            ("head -20 a; tail -n +3 b && nl -ba c || wc -l < d", "a b c d"),
            ("sed -n '1,20p' a", "a"),
            ("sed -n -e 1p -e \"${N}p\" a b", "a b"),
            ("sed -i '' 's/a/b/' a", "edit:a"),
            ("sed -Ei.safe s/a/b/ a", "edit:a"),
            ("cd src && cat a; cd db; cat ../b /c", "src/a src/b /c"),
            ("(cd src; cat a); cat b", "src/a b"),
            ("cd gone; cat a", "a"),
            ("cd $HOMELY; cat a /c; cd /; cat b", "/c /b"),
            ("cd .. && cat src/a b", "src/a ../b"),
            ("cd src/db; cd \"$(git rev-parse --show-toplevel)\"; cat b", "b"),
            ("cargo test > log | tee copy; rm -rf target; (( n > 5 ))", "over:log over:copy over:target"),
            ("git rm a; cp x b; cp x src", "edit:a edit:b edit:src/x"),
            ("cp a $TO; cp -r db src; git rm --cached a; git rm -n a; cp $X src", ""),
            ("cp -vt src a; cp $X a", "edit:src/a edit:a"),
            ("rm --force a; rm --recursive b; rm -fR c", "edit:a over:b over:c"),
            ("LC_ALL=C bash -lc 'cat a' 2>&1", "a"),
            ("cat a 2>/dev/null >> log", "a edit:log"),
            ("cat > a <<'EOF'\ncat b > c\nEOF\ncat d", "d edit:a"),
            ("echo 'cat a > b' # cat c", ""),
            ("cat $FILE *.rs ~other/a {1..3} {x,y}.c $(cat b) `cat c` \\\n d", "b c x.c y.c d"),
            ("mv a b", "a>b"),
            ("git mv -f a src", "a>src/a"),
            ("mv old renamed", "old>renamed"),
        ],
    );
}

#[test]
fn edits_are_found_in_roundabout_lines() {
    let patch = "cd src && apply_patch <<EOF\n*** Begin Patch\n  *** Delete File: a\n*** End Patch\nEOF";
    check(
        Dialect::Posix,
        &[
            ("(cd app && ls) && (sed -i s/a/b/ src/a)", "edit:src/a"),
            ("pushd app; ls; popd; sed -i s/a/b/ src/a", "edit:src/a"),
            ("cd app; cd -; sed -i s/a/b/ src/a", "edit:src/a"),
            ("tmp=$(mktemp); mv \"$tmp\" src/a", "edit:src/a"),
            ("n=$(grep -c 'fn main(' f); sed -i s/a/b/ src/a", "edit:src/a"),
            ("bash -euo pipefail -c 'sed -i s/a/b/ src/a'", "edit:src/a"),
            ("git -C . rm src/a; git -C src rm a", "edit:src/a edit:src/a"),
            ("timeout -k 1 5 nice -n 3 sed -i s/a/b/ src/a", "edit:src/a"),
            ("sed -i s/a/b/ lib/*.js", "edit:lib/a.js edit:lib/b.js"),
            ("rm -rf .", "over:."),
            ("perl -pi -e s/a/b/ src/a; perl -0pi.bak -e 1 b", "edit:src/a edit:b"),
            (patch, "edit:src/a"),
        ],
    );
}

#[test]
fn what_only_looks_like_an_edit_is_none() {
    check(
        Dialect::Posix,
        &[
            ("mkdir scratch && cd scratch && rm -rf src", "over:scratch/src"),
            ("mkdir scratch; cd scratch; rm -rf src", "over:scratch/src"),
            ("cd \"$(mktemp -d)\" && rm -rf src", ""),
            ("[[ z > src/a ]] && echo $((1 > 2))", ""),
            ("git commit -m \"$(cat <<'EOF'\na) a 5\" disk\nold -> src/a\nEOF\n)\" && cat b", "b"),
            ("command -v rm src/a", ""),
        ],
    );
}

#[test]
fn powershell_is_understood() {
    check(
        Dialect::PowerShell,
        &[
            (r"Get-Content .\src\a -TotalCount 5 | Select-String x", "./src/a"),
            (r"(gc 'src\a') -replace 'a','b' | Set-Content -Encoding utf8 src\a", "src/a edit:src/a"),
            (r"Add-Content -Value x -Path src\a; set-content b text", "edit:src/a edit:b"),
            ("@'\nit's > a\n'@ | Out-File b 2>$null", "edit:b"),
            (
                r"Set-Location src; Remove-Item a, b; rm -Recurse -Force db",
                "edit:src/a edit:src/b over:src/db",
            ),
            (r"Remove-Item src\a -WhatIf", ""),
            (r"Rename-Item src\a -NewName b", "src/a>src/b"),
            (r"if (Test-Path x) { Move-Item -Destination app -Path src\a }", "src/a>app/a"),
        ],
    );
}

#[test]
fn only_a_command_that_may_write_is_watched() {
    let is_watched = |line| !parse(line, Dialect::Posix).effects.directories.is_empty();
    for line in
        ["ls -l | wc -l", "git status && git diff 2>/dev/null", "find . -name x | sort", "git stash list"]
    {
        assert!(!is_watched(line), "{line}");
    }
    for line in [
        "cargo fmt",
        "./ls.sh",
        "scripts/test",
        "find . -delete",
        "ls > $OUT",
        "echo $(make)",
        "$EDITOR a",
        "git pull",
    ] {
        assert!(is_watched(line), "{line}");
    }
}

#[test]
fn a_variable_is_known_only_by_its_whole_name() {
    check(Dialect::Posix, &[("cat $PWD/a ${PWD}/b $PWD_OLD/c $PWDX ${PWD_OLD}/d $HOME_DIR/e", "./a ./b")]);
}

#[test]
fn a_wrapper_hides_no_command() {
    for wrapper in [
        "rtk",
        "rtk -v proxy",
        "~/.cargo/bin/rtk err",
        "env -i -u A -- B=$C",
        "/usr/bin/env -",
        "sudo -Eu root --preserve-env=PATH",
        "sudo --user root A=1",
        "doas -n -u root",
        "command -p",
        "exec -a name",
        "time -p",
        "nice -10 ionice -c3 nohup",
        "timeout -s KILL $LIMIT",
        "stdbuf -oL -e 0",
        "flock -w 5 /tmp/lock",
        "if ! sudo env A=1 rtk",
    ] {
        for git in ["git", "/usr/local/bin/git", "$TOOLS/git", r"'C:\Git\cmd\git.exe'"] {
            let line = format!("{wrapper} {git} stash");
            assert!(parse(&line, Dialect::Posix).effects.stashes(), "{line}");
        }
    }
    for line in ["env -S 'git stash'", "rtk run -c 'git stash'", "flock lock -c 'git stash'"] {
        assert!(parse(line, Dialect::Posix).effects.stashes(), "{line}");
    }
    check(
        Dialect::Posix,
        &[
            (
                "env -C src rm a > log; sudo --chdir=app rm x; env -C $X rm y",
                "edit:src/a edit:app/x over:log",
            ),
            ("rtk read -m 20 src/a", "src/a"),
            ("sudo -l rm a; command -V rm a", ""),
        ],
    );
    let fed = parse("/usr/bin/git diff --name-only |\n xargs -r sudo git restore", Dialect::Posix);
    assert!(fed.effects.hazards[0].among.is_some());
}

#[test]
fn steps_that_change_history_are_listed_in_order() {
    let steps = |line| {
        let steps = parse(line, Dialect::Posix).effects.history.into_iter();
        Vec::from_iter(steps.map(|step| (step.name, step.directory, step.action)))
    };
    let step = |name, directory: &str, action| (name, directory.to_owned(), action);
    assert_eq!(
        steps(
            "git commit -m --amend && git -C src commit --amend; git rebase --continue; git am --skip; \
             git merge -m text --squash feat; cd app; git worktree add -b fix ../fix main; git merge --abort"
        ),
        [
            step("git commit", "", HistoryAction::Commit { is_amend: false }),
            step("git commit --amend", "src", HistoryAction::Commit { is_amend: true }),
            step("git rebase --continue", "", HistoryAction::Commit { is_amend: false }),
            step("git am --skip", "", HistoryAction::Abandon),
            step("git merge --squash", "", HistoryAction::Squash("feat".to_owned())),
            step("git worktree add", "app", HistoryAction::AddWorktree("../fix".to_owned())),
            step("git merge --abort", "app", HistoryAction::Abandon),
        ]
    );
    for (line, remote, refspecs) in [
        ("git push -f", None, vec![]),
        ("git push -uf -o ci.skip origin a b:c", Some("origin"), vec!["a", "b:c"]),
        ("git push --force-with-lease=a:1234 origin a", Some("origin"), vec!["a"]),
        ("git push origin a +b", Some("origin"), vec!["b"]),
        ("git push --force --force-if-includes", None, vec![]),
    ] {
        let refspecs = refspecs.into_iter().map(str::to_owned).collect();
        let action = HistoryAction::ForcePush { remote: remote.map(str::to_owned), refspecs };
        assert_eq!(steps(line), [step("git push --force", "", action)], "{line}");
    }
    let harmless = "git push origin a; git push -nf; git push --force --dry-run; git commit --dry-run; \
        git push --force-with-lease --force-if-includes; git merge feat; git worktree list";
    assert_eq!(steps(harmless), []);
}

#[test]
fn an_ended_command_is_read_as_one_that_is_about_to_run() {
    let run = |command: &str| run::Run {
        command: command.to_owned(),
        output: "\u{1b}[31merror\u{1b}[0m: no".to_owned(),
        has_bad_status: Some(false),
    };
    for line in ["rtk git log | /usr/bin/head", "grep 'a|make' b", "cat <<END\nmake\nEND", "A=1 ls # ; make"]
    {
        assert!(run(line).only_looks() && !run(line).has_failed(), "{line}");
    }
    for line in ["scripts/test | tail", "make || true", "(cd a && make) 2>&1 | tail"] {
        assert!(run(line).has_failed() && !run(line).may_hide_failure(), "{line}");
    }
    assert!(!run("cd $(dirname a) &&\n pytest -k 'a|b'").has_failed());
    assert!(run("make | sudo head").may_hide_failure());
    assert_eq!(run("pytest -k 'a|b'").identity(), run("pytest -k 'a|b' 2>&1 | tail").identity());
    assert_ne!(run("pytest -k 'a|b'").identity(), run("pytest -k 'a|c'").identity());
}

#[test]
fn huge_lines_give_bounded_work() {
    let nested = parse(&format!("{} git stash", "(cd .;".repeat(40_000)), Dialect::Posix);
    assert!(nested.effects.stashes());
    let moves = format!("mv {} {}", "a ".repeat(30_000), "b".repeat(60_000));
    for line in [moves, "cd a && cat b;".repeat(18_000), "\"$(".repeat(80_000), "cat */* ".repeat(30_000)] {
        let work = parse(&line, Dialect::Posix);
        let bytes: usize = work.read.iter().chain(&work.edited).map(String::len).sum();
        assert!(bytes <= 2 * MOST_PATHS * AREA_BYTES && work.edits.len() <= MOST_PATHS);
    }
}

const PIECES: &str = "; git·; git stash·; git checkout·; git diff --name-only·; git clean -f·commit·drop·stash@{·-C·--·-f·\
    -I·-n·-t·-e·-c·-i·| xargs·; find·-name·-delete·; sed·; mv·; rm -r·; cd·; timeout·; env·; rtk·; git push·; bash -c·; apply_patch·\
    ; Rename-Item·-Path·@'·$(·${·$'·`·(·)·{·}·[[·'·\"·\\·<<·<·>·&·|·,·*·[·~·..·a·é·1·\n";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn quoted_text_is_never_a_command(text in r#"(git stash|rm -r a|[;&|<>()`"$\\{}#\n ]|\$\(|<<E|é){0,16}"#) {
        let work = parse(&format!("echo '{text}'; cat <<'END'\n{text}\nEND\ncat z"), Dialect::Posix);
        prop_assert_eq!(work, Work { read: vec!["z".to_owned()], ..Work::default() });
        for dialect in [Dialect::Posix, Dialect::PowerShell] {
            let steps = words::split(&text, dialect);
            let count = |wanted: ShellStep| steps.iter().filter(|step| **step == wanted).count();
            prop_assert_eq!(count(ShellStep::Open), count(ShellStep::Close));
        }
    }

    #[test]
    fn no_line_panics(pieces in prop::collection::vec(prop::sample::select(Vec::from_iter(PIECES.split('·'))), 0..24)) {
        for (dialect, glue) in [Dialect::Posix, Dialect::PowerShell].into_iter().flat_map(|it| [(it, ""), (it, " ")]) {
            let work = work(&pieces.join(glue), dialect, Path::new(env!("CARGO_MANIFEST_DIR")), "");
            let ends = Vec::from_iter(work.edits.iter().flat_map(|edit| edit.moved_to.iter().chain([&edit.path])));
            prop_assert!(work.edited.iter().all(|path| ends.contains(&path)));
        }
    }
}
