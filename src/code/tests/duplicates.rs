use super::*;

/// The names that clash when one side puts its text in place of `<1>` in a file, and the other in place of `<2>`.
fn clashes(paths: [&str; 2], file: &str, ours: &str, theirs: &str) -> String {
    let filled = |first, second| file.replace("<1>", first).replace("<2>", second);
    in_each_form([&filled("", ""), &filled(ours, ""), &filled("", theirs)], |[base, ours, theirs]| {
        let (ours, theirs) = (revision(paths[0], &base, &ours), revision(paths[1], &base, &theirs));
        let found = duplicates(&ours, &theirs);
        assert!(found.is_empty() || summary(&ours).may_duplicate(&summary(&theirs)), "{file}");
        assert!(
            found
                .iter()
                .all(|[it, _]| summary(&ours).may_have_added(&it.name) && it.heading.contains(&it.name))
        );
        Vec::from_iter(found.into_iter().map(|[it, _]| it.name)).join(" ")
    })
}

const PYTHON: &str = "<1>\ndef old():\n    pass\n<2>";
const CLASS: &str = "class A:\n<1>\n    def old(self):\n        pass\n<2>";
const RUST: &str = "<1>\nfn old() {}\n<2>";
const C: &str = "<1>\nint old(void) {}\n<2>";
const JAVA: &str = "class A {\n<1>\n  void old() {}\n<2>\n}";
const SCRIPT: &str = "<1>\nfunction old() {}\n<2>";
const GO: &str = "package p\n<1>\nfunc old() {}\n<2>";

#[test]
fn one_name_in_one_scope_clashes() {
    for [path, file, ours, theirs, name] in [
        ["a.py", PYTHON, "def test_it():\n    a()", "def test_it():\n    b()", "test_it"],
        ["a.py", PYTHON, "def f():\n    a()", "def f():\n    a()", "f"],
        ["a.py", "<1>\nlog = get()\n<2>", "def f(): pass", "def f(): pass", "f"],
        ["a.py", PYTHON, "LIMIT = 1", "LIMIT = 2", "LIMIT"],
        ["a.py", CLASS, "    def f(self): pass", "    def f(self, a): pass", "f"],
        ["a.c", C, "int f(int a) {}", "int f(char *a) {}", "f"],
        ["a.h", "#ifndef A\n<1>\n#define OLD 1\n<2>\n#endif", "#define NEW 1", "#define NEW 2", "NEW"],
        ["a.c", "int f(void);\n<1>\nint old(void) {}\n<2>", "int f(void) {}", "int f(void) {}", "f"],
        ["a.rs", RUST, "struct A;", "pub enum A {}", "A"],
        ["a.rs", "impl A {\n<1>\n}\nimpl A {\n<2>\n}", "    fn f() {}", "    fn f(a: u8) {}", "f"],
        [
            "a.rs",
            "#[cfg(test)]\nmod tests {\n<1>\n    fn old() {}\n<2>\n}",
            "    fn f() {}",
            "    fn f() {}",
            "f",
        ],
        ["a.rs", "enum A {\n<1>\n    Old,\n<2>\n}", "    New,", "    New(u8),", "New"],
        ["a.java", JAVA, "  void f(int a) {}", "  int f(int b) {}", "f"],
        ["a.ts", SCRIPT, "export const f = () => 1", "function f() {}", "f"],
        ["a.go", GO, "const (\n\tLimit = 1\n)", "var Limit = 2", "Limit"],
    ] {
        assert_eq!(clashes([path; 2], file, ours, theirs), name, "{ours}\n{theirs}");
    }
}

#[test]
fn names_that_may_stand_side_by_side_are_silent() {
    for [path, file, ours, theirs] in [
        ["a.py", PYTHON, "def f(): pass", "def g(): pass"],
        ["a.py", "<1><2>\nx = 1", "def f(): pass", "def f(): pass"],
        ["a.py", PYTHON, "class A:\n    def f(self): pass", "class B:\n    def f(self): pass"],
        ["a.py", PYTHON, "def a():\n    def f(): pass", "def b():\n    def f(): pass"],
        ["a.py", PYTHON, "if a:\n    def f(): pass", "if b:\n    def f(): pass"],
        ["a.py", PYTHON, "@overload\ndef f(a: A): ...", "@overload\ndef f(a: B): ..."],
        ["a.py", PYTHON, "log = get()", "log = get()"],
        ["a.py", CLASS, "    @property\n    def f(self): pass", "    @f.setter\n    def f(self, a): pass"],
        ["a.c", C, "int f(int a);", "int f(int a);"],
        ["a.c", C, "#ifdef A\nint f(void) {}\n#endif", "#ifdef B\nint f(void) {}\n#endif"],
        ["a.c", C, "#pragma one\nTEST(a) {}", "#pragma two\nTEST(b) {}"],
        ["a.cpp", C, "int f(int a) {}", "int f(char *a) {}"],
        ["a.cpp", C, "namespace a {\nint f() {}\n}", "namespace b {\nint f() {}\n}"],
        ["a.rs", RUST, "#[cfg(unix)]\nfn f() {}", "#[cfg(windows)]\nfn f() {}"],
        [
            "a.rs",
            RUST,
            "impl From<B> for A {\n    fn from() {}\n}",
            "impl From<C> for A {\n    fn from() {}\n}",
        ],
        ["a.rs", RUST, "impl A {\n    fn f() {}\n}", "impl A {\n    fn g() {}\n}"],
        ["a.rs", RUST, "mod a {\n    fn f() {}\n}", "mod b {\n    fn f() {}\n}"],
        ["a.java", JAVA, "  void f(int a) {}", "  void f(String a) {}"],
        ["a.ts", SCRIPT, "function f(a: A): void;", "function f(a: B): void;"],
        [
            "a.ts",
            SCRIPT,
            "it('a', () => {\n  const f = () => 1\n})",
            "it('b', () => {\n  const f = () => 1\n})",
        ],
        ["a.js", "class A {\n<1>\n  old() {}\n<2>\n}", "  get f() {}", "  set f(a) {}"],
        ["a.go", GO, "func init() {}\nvar _ A = b", "func init() {}\nvar _ A = c"],
        ["a.go", GO, "func (a *A) Run() {}", "func (b *B) Run() {}"],
    ] {
        assert_eq!(clashes([path; 2], file, ours, theirs), "", "{ours}\n{theirs}");
    }
}

#[test]
fn a_go_package_is_one_scope() {
    for (ours, theirs, their_head, is_clash) in [
        ("p/a.go", "p/b.go", "package p", true),
        ("p/a.go", "p/b_test.go", "package p", true),
        ("p/a_linux.go", "p/b.go", "package p", true),
        ("p/a.go", "q/b.go", "package p", false),
        ("p/a.go", "p/b_test.go", "package p_test", false),
        ("p/a_linux.go", "p/a_windows.go", "package p", false),
        ("p/a_linux.go", "p/b.go", "//go:build !linux\n\npackage p", false),
        ("p/a.go", "p/b.go", "//go:build ignore\n\npackage p", false),
    ] {
        let file = |path, head| revision(path, "", &format!("{head}\n\nfunc (s *S) load() {{}}\n"));
        let (ours, theirs) = (file(ours, "package p"), file(theirs, their_head));
        assert_eq!(duplicates(&ours, &theirs).len(), usize::from(is_clash), "{} {their_head}", theirs.path);
        assert!(!is_clash || summary(&ours).may_duplicate(&summary(&theirs)));
    }
    assert_eq!(clashes(["a.py", "b.py"], PYTHON, "def f(): pass", "def f(): pass"), "");
}
