//! Outcomes from an independent model of the rules.

use serde::Deserialize;
use serde_json::Value;
use sodtori_engine::{Action, Position, RuleSet, perft};

#[derive(Deserialize)]
struct Vector {
    rules: RuleSet,
    position: Position,
    action: Option<Action>,
    causes: Option<Value>,
    after: Option<String>,
    nodes: Option<Vec<u64>>,
}

fn each(file: &str, count: usize, check: impl Fn(Vector, &str)) {
    assert_eq!(file.lines().count(), count);
    file.lines().for_each(|line| check(serde_json::from_str(line).unwrap(), line));
}

#[test]
fn resolutions() {
    each(include_str!("vectors/resolutions.jsonl"), 821, |v, line| {
        let resolution = v.position.resolve(v.rules, v.action.unwrap()).expect(line);
        assert_eq!(serde_json::to_value(&resolution.causes).ok(), v.causes, "{line}");
        assert_eq!(Some(resolution.after.to_string()), v.after, "{line}");
    });
}

#[test]
fn illegal_actions() {
    each(include_str!("vectors/illegal.jsonl"), 283, |v, line| {
        let action = v.action.unwrap();
        assert!(v.position.resolve(v.rules, action).is_err(), "{line}");
        assert!(v.position.legal_actions(v.rules).all(|legal| legal != action), "{line}");
    });
}

#[test]
fn perft_counts() {
    each(include_str!("vectors/perft.jsonl"), 42, |v, line| {
        let nodes = v.nodes.unwrap();
        assert_eq!(perft(v.position, v.rules, nodes.len()), nodes, "{line}");
    });
}
