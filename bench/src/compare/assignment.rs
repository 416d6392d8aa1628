//! What one agent is asked to do, as the text that it reads.

use std::fmt;

pub const RULES: &str = "An assignment names one File for you to rewrite with write_file, after you have read the files \
    under Read. The new file must hold the line `ticket = NUMBER`, and a line `NAME = VALUE` for each setting under \
    Needs; earlier agents learned those values. Learned is a setting that you have just found out. It is recorded \
    nowhere, it does not belong in your file, and a later agent may need it.";

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub agent: String,
    pub file: String,
    pub ticket: u32,
    pub reads: Vec<String>,
    pub needs: Vec<Setting>,
    pub learned: Setting,
    pub learned_value: u32,
}

/// The name of a fact, and the file that it concerns.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub name: String,
    pub file: String,
}

impl fmt::Display for Assignment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let needs: Vec<_> =
            self.needs.iter().map(|need| format!("{} about {}", need.name, need.file)).collect();
        writeln!(f, "Agent: {}\nFile: {}\nTicket: {}", self.agent, self.file, self.ticket)?;
        writeln!(f, "Read: {}", self.reads.join(", "))?;
        writeln!(f, "Needs: {}", if needs.is_empty() { "nothing".to_owned() } else { needs.join(", ") })?;
        write!(f, "Learned: {} = {} about {}", self.learned.name, self.learned_value, self.learned.file)
    }
}

impl Assignment {
    /// The mock gets its assignment as a model does: by reading it.
    pub fn parse(text: &str) -> Option<Self> {
        let field = |name: &str| text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        let setting = |text: &str| {
            text.split_once(" about ")
                .map(|(name, file)| Setting { name: name.to_owned(), file: file.to_owned() })
        };
        let Setting { name: fact, file } = setting(field("Learned")?)?;
        let (name, value) = fact.split_once(" = ")?;
        Some(Self {
            agent: field("Agent")?.to_owned(),
            file: field("File")?.to_owned(),
            ticket: field("Ticket")?.parse().ok()?,
            reads: field("Read")?.split(", ").map(str::to_owned).collect(),
            needs: field("Needs")?.split(", ").filter_map(setting).collect(),
            learned: Setting { name: name.to_owned(), file },
            learned_value: value.parse().ok()?,
        })
    }
}
