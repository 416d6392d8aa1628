use super::*;

/// Whether a new file with `using` breaks when `tools.ENDING` goes from `old` to `new`.
fn breaks(ending: &str, old: &str, new: &str, using: &str) -> bool {
    let (home, other) = (format!("src/tools.{ending}"), format!("src/other.{ending}"));
    in_each_form([old, new, using], |[old, new, using]| {
        let (removing, using) = (revision(&home, &old, &new), revision(&other, "", &using));
        summary(&removing).removals.iter().any(|removal| {
            let mut remains = Remains::default();
            remains.add(removal, &removing);
            summary(&using).may_use(removal) && removal.breaks(&using, &remains).is_some()
        })
    })
}

/// An ending, a definition that takes `PARAMETERS`, one and two parameters, and a use with one argument.
const FUNCTIONS: [[&str; 5]; 27] = [
    ["py", "def load_user(PARAMETERS):\n    pass", "a", "a, b", "from tools import load_user\nload_user(1)"],
    [
        "py",
        "class A:\n    async def load_user(self, PARAMETERS):\n        pass",
        "a",
        "a, *, b",
        "x.load_user(1)",
    ],
    [
        "py",
        "class load_user:\n    def __init__(self, PARAMETERS):\n        pass",
        "a",
        "a, b",
        "f'{load_user(1)}'",
    ],
    ["js", "export function load_user(PARAMETERS) {\n}", "a", "a, b", "`${load_user(1)}`"],
    ["js", "exports.load_user = function (PARAMETERS) {\n}", "a", "a, b", "tools.load_user(1)"],
    [
        "js",
        "const load_user = async (PARAMETERS) => {\n}",
        "a",
        "a, b",
        "const { load_user } = require('./tools')\nload_user(1)",
    ],
    [
        "ts",
        "class A {\n  public load_user(PARAMETERS): void {\n  }\n}",
        "a: Map<K, V>",
        "a: Map<K, V>, b: C",
        "x?.load_user(y)",
    ],
    [
        "tsx",
        "export const load_user = <T,>(PARAMETERS): T => a",
        "a: T",
        "a: T, b: T",
        "import { load_user } from '@/x'\nload_user<A>(1)",
    ],
    [
        "rs",
        "pub fn load_user<'a>(PARAMETERS) {}",
        "a: &'a str",
        "a: &'a str, b: u8",
        "fn f() { tools::load_user(|a, b| 1); }",
    ],
    [
        "rs",
        "impl A {\n    fn load_user(&mut self, PARAMETERS) {}\n}",
        "a: u8",
        "a: u8, b: u8",
        "fn f() { x.load_user('\"'); }",
    ],
    ["go", "func load_user(PARAMETERS) error {\n}", "a int", "a, b int", "func f() {\n\tload_user(1)\n}"],
    [
        "go",
        "func (s *Store) load_user(PARAMETERS) {\n}",
        "a int",
        "a int, b *B",
        "func f() {\n\ts.load_user(1)\n}",
    ],
    [
        "c",
        "static char *\nload_user(PARAMETERS)\n{\n}",
        "int a",
        "int a, char *b",
        "char *load_user(int a);\nvoid f(void)\n{\n    x = 2 * load_user(1);\n}",
    ],
    ["h", "API(int) load_user(PARAMETERS);", "int a", "int a, int b", "void f(void) { load_user(1); }"],
    ["h", "#define load_user(PARAMETERS) 1", "a", "a, b", "int f(void) {\n  return load_user(1);\n}"],
    [
        "cpp",
        "void Store::load_user(PARAMETERS) const {\n}",
        "const A& a",
        "const A& a, B b",
        "void f() {\n  s->load_user(x);\n}",
    ],
    [
        "java",
        "class A {\n  public List<B> load_user(PARAMETERS) throws E {\n  }\n}",
        "int a",
        "int a, B b",
        "class C {\n  B b = a.load_user(1);\n}",
    ],
    ["kt", "fun load_user(PARAMETERS): B {\n}", "a: Int", "a: Int, b: Int", "val b = load_user(1)"],
    [
        "cs",
        "class A\n{\n    public int load_user(PARAMETERS) => 1;\n}",
        "int a",
        "int a, int b",
        "var b = a.load_user(1);",
    ],
    ["swift", "func load_user(PARAMETERS) -> B {\n}", "_ a: Int", "_ a: Int, b: Int", "let b = load_user(1)"],
    ["rb", "class A\n  def self.load_user(PARAMETERS)\n  end\nend", "a", "a, b:", "A.load_user 1"],
    [
        "rb",
        "A = [?\", ?\\', ?(]\ndef load_user(PARAMETERS)\nend",
        "a",
        "a, b",
        "a = b == ?\" || $'\nload_user 1",
    ],
    ["js", "res.load_user =\nres.other = function other(PARAMETERS) {\n}", "a", "a, b", "x.load_user(1)"],
    ["js", "res.other =\nres.load_user = function (PARAMETERS) {\n}", "a", "a, b", "x.load_user(1)"],
    ["php", "<?php\nfunction load_user(PARAMETERS) {\n}", "$a", "$a, int $b", "<?php\n$b = load_user(1);"],
    ["lua", "function M.load_user(PARAMETERS)\nend", "a", "a, b", "local b = tools.load_user(1)"],
    ["ex", "defmodule A do\n  def load_user(PARAMETERS) do\n  end\nend", "a", "a, b", "A.load_user(1)"],
];

#[test]
fn a_function_that_is_removed_renamed_or_given_a_parameter_breaks_its_use() {
    for [ending, definition, one, two, using] in FUNCTIONS {
        let [old, longer] = [one, two].map(|parameters| definition.replace("PARAMETERS", parameters));
        for new in ["", &old.replace("load_user", "fetch_user"), &longer] {
            assert!(breaks(ending, &old, new, using), "{old}\n{new}");
        }
        let reformatted = definition.replace("PARAMETERS", &format!(" {one} "));
        assert!(!breaks(ending, &old, &reformatted, using), "{reformatted}");
        assert!(!breaks(ending, &longer, &old, using), "{longer}");
    }
}

#[test]
fn a_common_name_counts_only_where_the_use_names_its_owner() {
    for [ending, old, named, unnamed] in [
        ["js", "res.send = function send(a) {\n}", "job.send = 1\nres.send(1)", "socket.send(1)"],
        ["js", "View.prototype.send = function (a) {\n}", "view.send(1)", "this.send(1)"],
        ["js", "exports.send = function (a) {\n}", "tools.send(1)", "exports.send(1)"],
        ["py", "def send(a):\n    pass", "from tools import send\nsend(1)", "from .net import send\nsend(1)"],
        ["py", "class MailBox:\n    def send(self, a):\n        pass", "mail_box.send(1)", "tools.send(1)"],
        [
            "rs",
            "impl<T> Queue<T> {\n    fn send(a: T) {}\n}",
            "fn f() { Queue::send(1); }",
            "fn f() { a.send(1); }",
        ],
        ["go", "func (q *Queue[T]) send(a T) {\n}", "var a = queue.send(1)", "var a = t.send(1)"],
        ["java", "class Queue {\n  void send(int a) {\n  }\n}", "int a = queue.send(1);", "int a = send(1);"],
    ] {
        for new in [old.replace("send", "deliver"), old.replace("a)", "a, b)").replace("T)", "T, b T)")] {
            assert!(breaks(ending, old, &new, named), "{new}\n{named}");
            assert!(!breaks(ending, old, &new, unnamed), "{new}\n{unnamed}");
        }
    }
    assert!(breaks("js", "task.catch = function (a) {}", "task.rescue = function (a) {}", "task.catch(1)"));
    assert!(!breaks("py", "class Box(dict):\n    def get(self, a):\n        pass", "", "box.get(1)"));
}

#[test]
fn types_and_constants_count_too() {
    for [ending, old, using] in [
        ["py", "MAX_SIZE = 3", "print(tools.MAX_SIZE)"],
        ["py", "class Ledger:\n    pass", "def f(a: Ledger):\n    pass"],
        ["ts", "export interface Ledger {\n}", "let a: Ledger = b"],
        ["rs", "pub struct Ledger;", "fn f(a: &Ledger) {}"],
        ["rs", "enum A {\n    Ledger,\n}", "fn f() { A::Ledger }"],
        ["go", "const (\n\tMaxSize = 3\n)", "var a = MaxSize"],
        ["h", "typedef struct {\n  int a;\n} ledger_t;", "void f(ledger_t *a) {}"],
        ["java", "class A {\n  static final int MAX_SIZE = 3;\n}", "class B {\n  int b = A.MAX_SIZE;\n}"],
        ["sh", "load_user() {\n  true\n}", "a=\"$(load_user 1)\""],
        ["pl", "sub load_user {\n}", "load_user(1);"],
    ] {
        assert!(breaks(ending, old, "", using), "{old}");
    }
}

#[test]
fn a_mention_that_is_no_use_of_the_definition_is_silent() {
    for using in [
        "# load_user(1)",
        "a = 'load_user(1)'",
        "\"\"\"\nload_user(1)\n\"\"\"",
        "def load_user(a):\n    pass\nload_user(1)",
        "from library import load_user\nload_user(1)",
        "import library\nlibrary.load_user(1)",
        "def f(load_user):\n    load_user(1)",
        "load_user = g()\nload_user(1)",
        "session.load_user(1)",
        "f(load_user=1)",
        "reload_user(1)",
    ] {
        assert!(!breaks("py", "def load_user(a):\n    pass", "", using), "{using}");
    }
    for [ending, old, new, using] in [
        ["py", "def run(a):\n    pass", "", "run(1)"],
        ["py", "def load_user(a):\n    pass", "from library import load_user", "load_user(1)"],
        ["py", "def f():\n    def load_user(a):\n        pass", "", "load_user(1)"],
        ["md", "def load_user(a):", "", "load_user(1)"],
        ["js", "function load_user() {}", "", "/* load_user() */ a(/load_user()/, `\nload_user()`)"],
        ["rs", "fn load_user() {}", "", "fn f() { r#\"\" load_user() \"#; }"],
        ["rs", "impl Tr for A {\n    fn size_hint(&self) {}\n}", "", "fn f() { a.size_hint(); }"],
        ["rb", "def load_user\nend", "", "a = <<~END\n  load_user\nEND"],
    ] {
        assert!(!breaks(ending, old, new, using), "{old}\n{using}");
    }
}

#[test]
fn new_parameters_break_only_a_call_that_they_do_not_suit() {
    for (ending, old, new, arguments, is_broken) in [
        ("py", "a", "a, b=1", "1", false),
        ("py", "a", "a, *rest, **options", "1", false),
        ("py", "a", "a: int", "1", false),
        ("py", "a", "b", "1", false),
        ("py", "a", "b", "a=1", true),
        ("py", "a, b=1", "a, b", "1", true),
        ("py", "a, b=1", "a", "1", false),
        ("py", "a, b=1", "a, c=2, b=1", "1, 2", true),
        ("py", "a, b", "b, a", "1, 2", true),
        ("py", "a, b", "b, a", "b, a", false),
        ("py", "a, b", "b, a", "a=1, b=2", false),
        ("py", "a", "a, b", "*both", false),
        ("js", "a, b", "c, a, b", "1", true),
        ("js", "a, b", "a, b, c", "1", false),
        ("ts", "a: A", "a: A, b?: B", "x", false),
        ("ts", "a: A", "a: A | B", "x", false),
        ("ts", "a: number", "a: string", "1", true),
        ("ts", "a: number", "a: string", "'1'", false),
        ("rs", "a: u8", "mut a: u8", "x", false),
        ("rs", "a: A", "a: &A", "x", true),
        ("go", "a int", "a int, rest ...B", "1", false),
        ("rb", "a", "a, b: 1, &block", "1", false),
    ] {
        let word = Language::of(&format!("a.{ending}")).unwrap().function_words()[0];
        let [old, new] = [old, new].map(|parameters| format!("{word} load_user({parameters})"));
        assert_eq!(
            breaks(ending, &old, &new, &format!("load_user({arguments})")),
            is_broken,
            "{old} {new} {arguments}"
        );
    }
}
