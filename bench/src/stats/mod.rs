//! `stats`: the statistics of `compare`, for pairs from anywhere.

mod paired;
mod sheet;
mod wilcoxon;

use std::io::{self, Read};
use std::path::PathBuf;

use anyhow::{Context, Result};

pub use self::paired::{Pair, Paired, Verdict};
use crate::output::{self, name_of, or_dash};

#[derive(clap::Args)]
pub struct Args {
    /// A CSV file with the columns `baseline` and `treatment`, or `-` for stdin
    file: PathBuf,
    /// The seed of the bootstrap
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let bytes = if args.file.as_os_str() == "-" {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        std::fs::read(&args.file)
    };
    let pairs = bytes.map_err(anyhow::Error::from).and_then(|bytes| sheet::read(&bytes));
    let result =
        Paired::of(&pairs.with_context(|| format!("could not read {}", args.file.display()))?, args.seed);
    if args.json {
        return output::print_json(&result);
    }
    let labels = ["median saving", "95% interval", "Wilcoxon p", "TOST p (5%)", "verdict"];
    let lines = labels.iter().zip(result.cells()).map(|(label, cell)| format!("{label:<15}{cell}\n"));
    output::print(&format!("pairs          {}\n{}", result.pairs, lines.collect::<String>()))
}

impl Paired {
    /// The saving, its interval, Wilcoxon's p, TOST's p and the verdict, for people.
    pub fn cells(&self) -> [String; 5] {
        let p_value = |p: f64| if p < 0.0001 { "<0.0001".to_owned() } else { format!("{p:.4}") };
        [
            or_dash(self.median_saving_percent, |saving| format!("{saving:.1}%")),
            or_dash(self.ci95, |[low, high]| format!("{low:.1} to {high:.1}")),
            p_value(self.wilcoxon_p),
            or_dash(self.tost_p, p_value),
            name_of(&self.verdict),
        ]
    }
}
