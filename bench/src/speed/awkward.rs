//! Stores and questions that defeat an index. Answers are checked against a scan of every trace.

use std::collections::HashMap;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::calls::{Call, with_memory};
use super::population::{Population, RARE_TAG, RARE_WORD, Shape, Trace};
use super::report::{Measurement, Report, Target};
use super::store::Store;
use super::{Bench, Section};
use crate::mcp::Reply;

const LIMIT: usize = 20;

/// The server reads its clock a moment after we read ours, so traces this close may have swapped places.
const NEAR_TIE: f64 = 1e-4;

/// A question for `sense_environment` or `get_gradient`, and the traces that it admits.
struct Question {
    name: &'static str,
    tool: &'static str,
    arguments: Value,
    admits: fn(&Trace) -> bool,
}

fn questions(shape: Shape, population: &Population) -> Vec<Question> {
    let sense = |name, mut arguments: Value, admits| {
        arguments["limit"] = LIMIT.into();
        Question { name, tool: "sense_environment", arguments, admits }
    };
    let everything: fn(&Trace) -> bool = |_| true;
    let area = if shape == Shape::OneFile { population.pick(0).area } else { ".".to_owned() };
    match shape {
        Shape::Mixed => vec![
            sense("tag", json!({"area": area, "tags": [RARE_TAG]}), |trace| trace.tags.contains(&RARE_TAG)),
            sense("word", json!({"area": area, "query": RARE_WORD}), |trace| {
                trace.action.contains(RARE_WORD)
            }),
        ],
        _ => vec![
            sense("sense", json!({"area": area}), everything),
            Question {
                name: "gradient",
                tool: "get_gradient",
                arguments: json!({"area": "src/", "limit": LIMIT}),
                admits: everything,
            },
        ],
    }
}

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let cases = [
        (Shape::Mixed, "rare"),
        (Shape::OneFile, "one file"),
        (Shape::EquallyStrong, "equally strong"),
        (Shape::Faded, "all faded"),
    ];
    for (shape, case) in cases {
        let population = Population::new(bench.args.loaded.get(), shape);
        let store = Store::imported(&bench.product, &population)?;
        let mut client = store.serve()?;
        let row = |name, times: &[_]| {
            Measurement::new(Section::Awkward, &format!("{case}: {name}"), population.size, times)
        };
        let mut rows = Vec::new();
        let mut wrong = 0;

        // No warm-up is thrown away here: the first call is often the awkward one.
        for question in questions(shape, &population) {
            let asked_at = Timestamp::now();
            let (first, reply) = client.time(question.tool, &question.arguments)?;
            let admitted = population.traces().filter(question.admits);
            let strengths = admitted.map(|trace| (trace.strength(asked_at), trace.id));
            wrong +=
                usize::from(!is_exact(&ids(&reply)?, strengths.filter(|trace| trace.0 >= 0.05).collect()));
            let mut times =
                bench.repeat(usize::MAX, |_| Ok(client.time(question.tool, &question.arguments)?.0))?;
            times.push(first);
            rows.push(with_memory(row(question.name, &times), &client));
        }
        for call in [Call::Briefing, Call::Deposit].into_iter().filter(|_| shape != Shape::Mixed) {
            let times = bench.repeat(usize::MAX, |sample| {
                let (tool, arguments) = call.request(&population, sample);
                Ok(client.time(tool, &arguments)?.0)
            })?;
            rows.push(with_memory(row(call.name(), &times), &client));
        }

        let slowest = rows.iter().map(|row| row.max_ms).fold(0.0, f64::max);
        report.check(format!("{case}: slowest call in ms"), slowest, Target::AtMost(100.0));
        report.faults(format!("{case}: wrong answers"), wrong);
        report.measurements.extend(rows);
    }
    Ok(())
}

fn ids(reply: &Reply) -> Result<Vec<String>> {
    let json = reply.json()?;
    let traces =
        json.get("top_traces").unwrap_or(&json).as_array().context("the reply holds no list of traces")?;
    Ok(traces.iter().map(|trace| trace["id"].as_str().unwrap_or_default().to_owned()).collect())
}

/// `candidates` are strengths and ids in the order deposited, which is the order of exact ties.
fn is_exact(answer: &[String], mut candidates: Vec<(f64, String)>) -> bool {
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut unused: HashMap<&String, f64> = candidates.iter().map(|(strength, id)| (id, *strength)).collect();
    answer.len() == candidates.len().min(LIMIT)
        && answer.iter().zip(&candidates).all(|(id, (best, best_id))| {
            let is_near_tie = |strength: f64| strength != *best && (strength / best - 1.0).abs() < NEAR_TIE;
            unused.remove(id).is_some_and(|strength| id == best_id || is_near_tie(strength))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_near_tie_may_be_out_of_order() {
        let exact = |answer: &str, strengths: [f64; 3]| {
            let answer: Vec<String> = answer.chars().map(String::from).collect();
            is_exact(&answer, strengths.into_iter().zip("abc".chars().map(String::from)).collect())
        };
        assert!(exact("bca", [0.1, 0.9, 0.5]));
        assert!(!exact("cba", [0.1, 0.9, 0.5]));
        assert!(!exact("bc", [0.1, 0.9, 0.5]));
        assert!(exact("abc", [0.5, 0.5, 0.5]));
        assert!(!exact("bac", [0.5, 0.5, 0.5]));
        assert!(exact("bac", [0.500_001, 0.5, 0.1]));
        assert!(!exact("bbc", [0.500_001, 0.5, 0.1]));
    }
}
