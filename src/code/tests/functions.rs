use super::*;
use crate::code::diff::Diff;

/// Each function as `owner.name first-last`, with lines from 1.
fn listed(ending: &str, text: &str) -> String {
    let show = |it: Function| {
        let owner = it.owner.map_or(String::new(), |owner| owner + ".");
        format!("{owner}{} {}-{}", it.name, it.lines.start + 1, it.lines.end)
    };
    in_each_form([text], |[text]| {
        Vec::from_iter(functions(&format!("a.{ending}"), text.as_bytes()).into_iter().map(show)).join(", ")
    })
}

#[test]
fn a_function_runs_from_its_decorators_to_its_last_line() {
    for [ending, text, expected] in [
        ["py", "@a(\n    1,\n)\n@b\ndef f(\n    x,\n) -> int:\n    return 1\n\n# Next.\ny = 2", "f 1-8"],
        [
            "py",
            "class A:\n    def __init__(self):\n        def g():\n            pass\n        g()",
            "A.__init__ 2-5, __init__.g 3-4",
        ],
        ["py", "def f():\n    return f\"\"\"\n{a}\nb\n\"\"\"\ndef g(): pass", "f 1-5, g 6-6"],
        [
            "rs",
            "impl<T> B for A<T> {\n    #[inline]\n    fn f(a: [u8; 2]) -> C<D, E>\n    where\n        T: F,\n    {\n    }\n}",
            "A.f 2-7",
        ],
        ["rs", "trait A {\n    fn f();\n    fn g() {}\n}", "A.f 2-2, A.g 3-3"],
        [
            "go",
            "func (s *S) F() (int, error) {\nagain:\n\tgoto again\n}\n\nfunc G() interface{} {\n\treturn 1\n}",
            "S.F 1-4, G 6-8",
        ],
        [
            "ts",
            "export const f = (a: A): { b: B } => {\n  g()\n}\nconst h = a =>\n  a + 1\nh(2)",
            "f 1-3, h 4-5",
        ],
        ["js", "const a = {\n  f() {\n  },\n  g: function () {\n  },\n}", "a.f 2-3, a.g 4-5"],
        [
            "c",
            "int f(void);\nint f(void)\n{\n#if A\n  g('}');\n#endif\n}\n#define G(a) \\\n  a\nint x;",
            "f 2-7, G 8-9",
        ],
        ["java", "class A {\n  @Override\n  public void f()\n      throws B, C {\n  }\n}", "A.f 2-5"],
        ["rb", "class A\n  def f\n    g\n  rescue B\n    h\n  end\nend", "A.f 2-6"],
        ["rs", "/* a/*b*/c\nfn f() {} */\nfn g() {}", "g 3-3"],
        ["sh", "f() {\n  g\n}\nf", "f 1-3"],
        ["md", "def f():\n    pass", ""],
        ["js", &"function f(a){return a};".repeat(100), ""],
    ] {
        assert_eq!(listed(ending, text), expected, "{text}");
    }
}

#[test]
fn a_hunk_changes_the_innermost_functions_that_it_is_in() {
    let python =
        "def f():\n    a()\n\n    def inner():\n        b()\n    c()\n\n\n@mark\ndef g():\n    d()\n";
    let rust = "#[test]\nfn f() {\n    a();\n}\n\n#[test]\nfn g() {\n    b();\n}\n";
    for [path, text, old, new, expected] in [
        ["a.py", python, "a()", "z()", "f"],
        ["a.py", python, "b()", "z()", "inner"],
        ["a.py", python, "b()\n", "b()\n        z()\n", "inner"],
        ["a.py", python, "b()\n    c()", "y()\n    z()", "f inner"],
        ["a.py", python, "c()\n", "c()\n\n    z()\n", "f"],
        ["a.py", python, "d()\n", "d()\n    z()\n", "g"],
        ["a.py", python, "@mark", "@other(\n    1,\n)\n@mark", "g"],
        ["a.py", python, "@mark", "@mark\ndef new():\n    z()\n\n\n@mark", ""],
        ["a.py", python, "d()\n", "d()\n\n\ndef new():\n    z()\n", ""],
        ["a.py", python, "a()\n", "a()\n\n\n", ""],
        ["a.py", python, "a()\n\n", "a()\n", ""],
        ["a.rs", rust, "a();\n", "a();\n    z();\n", "f"],
        ["a.rs", rust, "fn g", "fn new() {\n    z();\n}\n\n#[test]\nfn g", ""],
        ["a.rs", rust, "fn f() {\n    a();\n}\n\n#[test]\n", "", "f"],
    ] {
        let after = text.replace(old, new);
        let (all, diff) = (functions(path, text.as_bytes()), Diff::new(text.as_bytes(), after.as_bytes()));
        let changed = diff.hunks.iter().flat_map(|hunk| changed_by(&all, &diff, hunk));
        assert_eq!(Vec::from_iter(changed.map(|it| it.name.as_str())).join(" "), expected, "{after}");
    }
}

#[test]
fn a_moved_function_is_known_by_its_name_and_body() {
    let old =
        "def folder(name):\n    base = '~/.config'\n    mark = '/'\n    return base + mark + name.lower()\n";
    let method =
        format!("class Paths:\n    {}", old.replace("(name", "(self, name").replace("\n ", "\n     "));
    for (new, first_line) in [
        (format!("import os\n\n{old}"), Some(2)),
        (old.replace("'/'", "os.sep"), Some(0)),
        (method, Some(1)),
        (old.replace("folder", "place"), None),
        ("def folder(name):\n    return paths.folder(name)\n".to_owned(), None),
        ("def folder(name):\n    return Folder.objects.get(title=name)\n".to_owned(), None),
    ] {
        let function = &functions("a.py", old.as_bytes())[0];
        let found = find_moved(function, old.as_bytes(), "b.py", new.as_bytes());
        assert_eq!(found.map(|it| it.lines.start), first_line, "{new}");
    }
}

#[test]
fn comments_and_docstrings_are_told_from_code() {
    for [ending, text, expected] in [
        [
            "py",
            "def f():\n    r\"\"\"One.\n\n    Two.\"\"\"\n    # Three.\n\n    a = '''\n    # b\n    '''  # c",
            ".####....",
        ],
        ["py", "f(\n    'a'\n)", "..."],
        ["rs", "/// One.\nfn f() { // Two.\n    /* Three.\n    */\n}", "#.##."],
        ["sh", "cat <<END\ntext\nEND\n# One.", "...#"],
        ["txt", "# One.", ""],
    ] {
        let marks = in_each_form([text], |[text]| comment_lines(&format!("a.{ending}"), text.as_bytes()));
        assert_eq!(String::from_iter(marks.iter().map(|it| if *it { '#' } else { '.' })), expected, "{text}");
    }
}
