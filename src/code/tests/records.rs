use super::*;

/// The field that a new file with `using` lacks, once `field` has been put in place of `<>` in a record.
fn lacked(ending: &str, record: &str, field: &str, using: &str) -> Option<String> {
    let (home, other) = (format!("src/parcel.{ending}"), format!("src/depot.{ending}"));
    in_each_form([&record.replace("<>", ""), &record.replace("<>", field), using], |[old, new, using]| {
        let (growing, using) = (revision(&home, &old, &new), revision(&other, "", &using));
        summary(&growing).removals.iter().filter(|it| summary(&using).may_use(it)).find_map(|removal| {
            assert!(removal.is_in(&growing.before) && !removal.is_in(&growing.after));
            let mut remains = Remains::default();
            remains.add(removal, &growing);
            let found = removal.breaks(&using, &remains)?;
            assert!(!found.is_gone && found.new?.contains(found.field.as_ref()?));
            found.field
        })
    })
}

const RUST: &str = "pub struct Parcel {\n    pub weight: Map<A, B>,\n<>\n}";
const INTERFACE: &str = "export interface Parcel {\n  weight: number\n  note?: string\n<>\n}";
const DATACLASS: &str = "@dataclass\nclass Parcel:\n    weight: int\n<>\n\n    def f(self):\n        a: int";
const MODEL: &str = "class Parcel(BaseModel):\n    weight: int\n<>";
const GO: &str = "package p\n\ntype Parcel struct {\n\tweight, size int\n<>\n}";

#[test]
fn a_new_required_field_breaks_a_new_literal() {
    for [ending, record, field, using] in [
        ["rs", RUST, "    pub fragile: bool,", "fn f() -> Parcel {\n    Parcel { weight: 1 }\n}"],
        [
            "rs",
            RUST,
            "    #[serde(default)]\n    fragile: bool,",
            "impl Parcel {\n    fn f() -> Self {\n        Self { weight }\n    }\n}",
        ],
        [
            "rs",
            "enum Mail {\n    Parcel { weight: u8, <> },\n}",
            "fragile: bool",
            "fn f() { Mail::Parcel { weight: 1 }; }",
        ],
        ["ts", INTERFACE, "  readonly fragile: boolean", "const a: Parcel = { weight: 1 }"],
        ["ts", INTERFACE, "  fragile(): boolean", "const a: Parcel[] = [{ 'weight': 1 }]"],
        ["ts", INTERFACE, "  fragile: boolean", "function f(): Parcel {\n  return { weight }\n}"],
        [
            "ts",
            "type Parcel = { weight: number; <> };",
            "fragile: boolean",
            "f({ weight: 1 } satisfies Parcel)",
        ],
        ["py", DATACLASS, "    fragile: bool", "Parcel(1)"],
        ["py", MODEL, "    fragile: bool = Field(description='a')", "Parcel(weight=1)"],
        ["py", "class Parcel(NamedTuple):\n<>\n    weight: int", "    fragile: bool", "Parcel(1)"],
        [
            "py",
            "class Parcel(TypedDict):\n    weight: int\n<>",
            "    fragile: bool",
            "a: Parcel = {'weight': 1}",
        ],
        ["go", GO, "\tfragile bool", "var a = Parcel{1, 2}"],
        ["go", GO, "\tfragile bool", "var a = []Parcel{{1, 2}}"],
        [
            "java",
            "record Parcel(int weight<>) {}",
            ", boolean fragile",
            "class A {\n  Object a = new Parcel(1);\n}",
        ],
        ["kt", "data class Parcel(val weight: Int<>)", ", val fragile: Boolean", "val a = Parcel(1)"],
    ] {
        assert_eq!(lacked(ending, record, field, using).as_deref(), Some("fragile"), "{field}\n{using}");
    }
}

#[test]
fn a_literal_that_need_not_give_the_field_is_silent() {
    for [ending, record, field, using] in [
        ["rs", RUST, "    fragile: bool,", "fn f() { Parcel { weight: 1, ..other }; }"],
        ["rs", RUST, "    fragile: bool,", "fn f() { Parcel { weight: 1, fragile }; }"],
        ["rs", RUST, "    fragile: bool,", "fn f() -> Parcel { weight }"],
        ["rs", RUST, "    fragile: bool,", "fn f() { Parcel { label: 1 }; }"],
        ["rs", RUST, "    #[cfg(test)]\n    fragile: bool,", "fn f() { Parcel { weight: 1 }; }"],
        ["ts", INTERFACE, "  fragile?: boolean", "const a: Parcel = { weight: 1 }"],
        ["ts", INTERFACE, "  fragile: boolean", "const a: Parcel = { weight: 1, ...b }"],
        ["ts", INTERFACE, "  fragile: boolean", "const a: Partial<Parcel> = { weight: 1 }"],
        ["ts", INTERFACE, "  fragile: boolean", "const a = { weight: 1 } as Parcel"],
        [
            "ts",
            "type Parcel = Letter | { weight: number; <> }",
            "fragile: boolean",
            "const a: Parcel = { weight: 1 }",
        ],
        ["py", DATACLASS, "    fragile: bool = False", "Parcel(1)"],
        ["py", DATACLASS, "    fragile: ClassVar[bool]", "Parcel(1)"],
        ["py", DATACLASS, "    fragile: bool = field(init=False)", "Parcel(1)"],
        ["py", DATACLASS, "    fragile: bool", "Parcel(weight=1, **rest)"],
        ["py", MODEL, "    fragile: bool = Field(False, description='a')", "Parcel(weight=1)"],
        ["py", "class Parcel:\n    weight: int\n<>", "    fragile: bool", "Parcel(1)"],
        [
            "py",
            "class Parcel(TypedDict, total=False):\n    weight: int\n<>",
            "    fragile: bool",
            "Parcel(weight=1)",
        ],
        ["go", GO, "\tfragile bool", "var a = Parcel{weight: 1, size: 2}"],
        ["go", GO, "\tfragile bool", "var a, b = Parcel{}, []Parcel{c, d}"],
    ] {
        assert_eq!(lacked(ending, record, field, using), None, "{field}\n{using}");
    }
}
