use super::*;

const FILE: &str = "use a;\n\nfn open() {\n    lock();\n    read(path, mode);\n}\n\nfn close() {\n    lock();\n    flush();\n}\n";

fn anchor(text: &str, place: &str) -> String {
    Anchor::Passage(Passage::at(&Place::parse(place).unwrap(), &Code::new("a.rs", text.into())).unwrap())
        .to_text()
}

fn follow(then: &str, place: &str, now: &str) -> (Option<LineRange>, bool) {
    let Some(Anchor::Passage(passage)) = Anchor::parse(&anchor(then, place)) else { panic!("no passage") };
    let found = passage.locate(Place::parse(place).as_ref(), &Code::new("a.rs", now.into()));
    (found.lines, found.condition != Condition::Same)
}

#[test]
fn code_is_found_after_edits_elsewhere_new_layouts_and_moves() {
    let (open, close) = FILE[8..].split_once("\n\n").unwrap();
    let swapped = format!("use a;\n\n{close}\n{open}\n");
    let wrapped = FILE.replace("(path, mode)", "(\n\t\tpath,\n\t\tmode,\n\t)");
    for (place, now, lines) in [
        (":5", format!("// One.\n// Two.\n{FILE}"), 7..=7),
        (":5", format!("\u{feff}{}", FILE.replace('\n', "\r\n").replace("    ", "\t")), 5..=5),
        (":5", wrapped.clone(), 5..=5),
        (":3-6", wrapped.clone(), 3..=9),
        ("::open", wrapped.clone(), 3..=9),
        (":2", format!("use b;\n{FILE}"), 3..=3),
        (":4", swapped.clone(), 9..=9),
        (":9", swapped.clone(), 4..=4),
        ("#L6", swapped.clone(), 11..=11),
        ("::close", swapped, 3..=6),
        (":9:5", FILE.replace("fn close", "fn sync() {\n    lock();\n}\n\nfn close"), 13..=13),
    ] {
        assert_eq!(follow(FILE, place, &now), (Some(lines), false), "{place} in\n{now}");
    }
    assert_eq!(follow(&wrapped, ":7", FILE), (Some(5..=5), false));
}

#[test]
fn a_change_to_the_code_itself_is_told_with_its_line() {
    for (place, old, new, lines) in [
        (":5", "mode", "flags", 6..=6),
        (":5", "read(", "// read(", 6..=6),
        (":5", "mode);", "mode); check();", 6..=6),
        (":4", "lock();\n    read", "try_lock();\n    read", 5..=5),
        (":9", "lock();\n    flush", "try_lock();\n    flush", 10..=10),
        (":3-6", "    read", "    seek();\n    read", 4..=8),
        ("::close", "flush();", "flush();\n    sync();", 9..=13),
        ("::open", "fn open", "fn begin", 4..=7),
    ] {
        let now = format!("// New.\n{}", FILE.replace(old, new));
        assert_eq!(follow(FILE, place, &now), (Some(lines), true), "{place} in\n{now}");
    }
    assert_eq!(follow(FILE, ":5", "other\n"), (None, true));
    assert_eq!(follow(FILE, ":5", ""), (None, true));
    assert!(follow(FILE, ":9", &FILE[..FILE.find("fn close").unwrap()]).1);
}

#[test]
fn definitions_are_found_in_common_languages() {
    for (ending, symbol, text, lines) in [
        (
            "py",
            "go",
            "x = go(1)\n# go on\nasync def go(\n    a,\n):\n    s = ':('\n\n    return a\ny = 2\n",
            3..=8,
        ),
        (
            "py",
            "B.run",
            "class A:\n    def run(self):\n        pass\nclass B:\n    def run(self):\n        pass\n",
            5..=6,
        ),
        (
            "rs",
            "B::new",
            "impl A {\n    fn new() {}\n}\nimpl B {\n    fn new<'a>(a: &'a u8)\n    where\n        A: C,\n    {\n    }\n}\n",
            5..=9,
        ),
        ("go", "S.Run", "func main() {\n\ts.Run()\n}\nfunc (s *S) Run() error {\n\treturn nil\n}\n", 4..=6),
        (
            "c",
            "parse",
            "int parse(char *s);\nstatic int\nparse(char *s)\n{\n#if A\n  f('{');\n#endif\n}\nint x;\n",
            3..=8,
        ),
        (
            "java",
            "size",
            "class A {\n  int f() {\n    return size();\n  }\n  public List<T> size() {\n    g();\n  }\n}\n",
            5..=7,
        ),
        (
            "js",
            "load",
            "import { load } from 'a';\nexport const load = async (a) => {\n  b();\n};\nload();\n",
            2..=4,
        ),
        (
            "js",
            "draw",
            "class A {\n  f() {\n    this.draw();\n  }\n  async draw(a) {\n    b();\n  }\n}\n",
            5..=7,
        ),
        ("rb", "A#ok?", "class A\n  def self.ok?(a)\n    b\n  end\nend\n", 2..=4),
        ("cpp", "P::run", "void f() {\n  run();\n}\nvoid P::run() const {\n  g();\n}\n", 4..=6),
        ("sh", "deploy", "deploy\ndeploy() {\n  cp a b\n}\n", 2..=4),
        ("py", "LIMIT", "print(LIMIT)\nLIMIT = [\n    1,\n]\n", 2..=4),
        ("py", "test_a[1-2]", "def test_ab():\n    pass\ndef test_a(x):\n    pass\n", 3..=4),
        ("rs", "A.size", "struct B {\n    size: u8,\n}\nstruct A {\n    pub size: u8,\n}\n", 5..=5),
        ("js", "f", "const f = g();\nh({\n  f: () => 1,\n});\n", 1..=1),
        ("js", "f", "const f = () => {\n  return function f() {};\n};\n", 1..=3),
        ("js", "adds two", "it('adds two', () => {\n  f();\n});\n", 1..=3),
        ("json", "scripts", "{\n  \"scripts\": {\n    \"a\": \"scripts\"\n  }\n}\n", 2..=4),
        ("yml", "test.steps", "lint:\n  steps:\n    - a\ntest:\n  steps:\n    - b\n", 5..=6),
        ("sql", "users", "DROP INDEX a ON users;\nCREATE TABLE public.users (\n  id int\n);\n", 2..=4),
        ("proto", "User", "rpc Get(User);\nmessage User {\n  int32 id = 1;\n}\n", 2..=4),
        ("glsl", "shade", "float shade(vec3 a);\nfloat shade(vec3 a) {\n  return 1.0;\n}\n", 2..=4),
    ] {
        assert_eq!(
            Place::Symbol(symbol).lines_in(&Code::new(&format!("a.{ending}"), text.into())),
            Some(lines),
            "{symbol}"
        );
    }
    assert_eq!(Place::Symbol("lock").lines_in(&Code::new("a.rs", FILE.into())), None);
}

#[test]
fn a_method_is_never_taken_for_another_class_s() {
    let python = "class Context:\n    def run(self, it: Command):\n        pass\nclass Group(Command):\n    def run(self):\n        super().run()\nclass Command:\n    def run(self):\n        work()\n";
    let rust = "impl From<B> for A {\n    fn from(b: B) {}\n}\nimpl<T: Into<A>> From<T> for B {\n    fn from(a: T) {}\n}\nfn free() {}\n";
    for (ending, symbol, text, lines) in [
        ("py", "Command.run", python, Some(8..=9)),
        ("py", "Other.run", python, None),
        ("rs", "B::from", rust, Some(5..=5)),
        ("rs", "A::from", rust, Some(2..=2)),
        ("rs", "module::free", rust, Some(7..=7)),
        ("go", "S.Run", "func (t *T) Run(s S) {\n}\n", None),
        ("js", "A.f", "class B extends A {\n  f() {\n  }\n}\n", None),
    ] {
        assert_eq!(
            Place::Symbol(symbol).lines_in(&Code::new(&format!("a.{ending}"), text.into())),
            lines,
            "{symbol}"
        );
    }
    let (lines, is_changed) = follow(
        python,
        "::Command.run",
        &python.replace("run(self):\n        work", "go(self):\n        work"),
    );
    assert_eq!((lines.map(|lines| *lines.start()), is_changed), (Some(8), true));
}

#[test]
fn a_definition_takes_in_its_overloads_and_decorators() {
    let text = "@other\ndef g():\n    h()\n@overload\ndef f(a: int): ...\n# Real.\n@option(\n    'a',\n)\n@guarded\ndef f(a):\n    work(a)\nx = 1\n";
    assert_eq!(follow(text, "::f", text), (Some(4..=12), false));
    assert!(follow(text, "::f", &text.replace("work", "rest")).1);
    assert!(follow(text, "::g", &text.replace("@other\n", "")).1);
}

#[test]
fn a_line_that_keeps_most_of_its_words_is_not_rewritten() {
    let (line, file) =
        ("os.system(\"ls \" + user)", |line: &str| format!("import os\ndef f(user):\n    {line}\n"));
    let Some(Anchor::Passage(passage)) = Anchor::parse(&anchor(&file(line), ":3")) else {
        panic!("no passage")
    };
    let condition = |line: &str| passage.locate(None, &Code::new("a.rs", file(line).into())).condition;
    assert_eq!(
        [condition(&format!("{line}  # noqa")), condition(&line.replace('"', "'"))],
        [Condition::Changed; 2]
    );
    assert_eq!(condition("return listing(user)"), Condition::Rewritten);
}

#[test]
fn an_authors_lines_are_told_from_their_copies() {
    let written = Written::of(&Code::new("a.rs", FILE.into()), &[9..=10]);
    let now = Code::new("a.rs", format!("// New.\n{FILE}").into());
    let lines = std::collections::BTreeSet::from_iter(written.lines_in(&now).flatten());
    assert_eq!(Vec::from_iter(lines), [10, 11]);
    assert!(written.may_meet(&now.keys_in(&[10..=10])) && !written.may_meet(&now.keys_in(&[5..=5])));
    assert!(
        !written.is_rewritten_in(&now) && written.is_rewritten_in(&Code::new("a.rs", b"use a;\n".into()))
    );
}

#[test]
fn a_damaged_anchor_is_none_or_harmless() {
    let (whole, code) = (anchor(FILE, ":3-6"), Code::new("a.rs", FILE.into()));
    for (at, digits) in (1..whole.len()).step_by(DIGITS).flat_map(|at| [(at, "000000"), (at, "ffffff")]) {
        let damaged = format!("{}{digits}{}", &whole[..at], &whole[at + DIGITS..]);
        if let Some(Anchor::Passage(passage)) = Anchor::parse(&damaged) {
            assert!(passage.locate(None, &code).lines.is_none_or(|lines| *lines.end() <= 11));
        }
    }
    assert!(["", "p", "é", "fzz", "x000000"].iter().all(|text| Anchor::parse(text).is_none()));
}

/// Stored anchors must be found by every later version.
#[test]
fn the_stored_form_stays() {
    assert_eq!(
        anchor("a(b);\nc\n", ":1"),
        "p000001000001000000000000000000000001000005000001000000e55bbd5424b4000000e6386b000000e6386be6386b00000d800080"
    );
}
