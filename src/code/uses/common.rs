//! Names that so many libraries define that the name alone does not say whose is meant.

/// In lower case and without underscores, so that one entry covers each way of writing it.
const COMMON: &str = "\
    abs add all any append apply args array asref assert assertequal assertequals base begin bind bool buffer \
    build builder byte bytes call cancel catch char check class clear client clone close collect compare compareto \
    compile concat config connect const constructor contains context convert copy count create data date debug decode \
    default delete describe dict dispose done drop dump each else emit empty encode end entries enum equals err error \
    event exec execute exists exit expect extend false fetch file filter find first flush fmt foreach format free from \
    fromstr func function get gethashcode getname getvalue handle handler has hash hashcode hasnext helper include \
    index indexof info init initialize input insert int into intoiter invoke isempty item items iter iterator join \
    json key keys last len length list load lock log logger main make map match max merge message min name new next \
    nil node none null number object open options output params parse path pop print println process push put \
    range read reduce remove render replace request require reset resolve response result return reverse run save \
    self send set setup size slice sort split start state status stop str string struct sum super teardown test text \
    then this time tojson tos tostring trim true type unlock unwrap update url use validate value valueof values \
    void wait warn write";

/// Names such as `__eq__` belong to the language.
pub(super) fn says_nothing(name: &str) -> bool {
    name.chars().count() < 2 || name.starts_with("__") && name.ends_with("__")
}

pub(super) fn is_common(name: &str) -> bool {
    static NAMES: std::sync::LazyLock<std::collections::HashSet<&str>> =
        std::sync::LazyLock::new(|| COMMON.split(' ').collect());
    let letters = name.chars().filter(|it| !matches!(it, '_' | '?' | '!')).map(|it| it.to_ascii_lowercase());
    name.chars().count() < 3 || !name.starts_with('_') && NAMES.contains(&*String::from_iter(letters))
}

/// Whether it is made of several words, which two authors seldom pick alike.
pub(super) fn is_compound(name: &str) -> bool {
    name.contains('_') || name.chars().skip(1).any(char::is_uppercase) && name.contains(char::is_lowercase)
}
