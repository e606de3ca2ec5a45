use serde_json::{Value, json};

use crate::harness::*;
use crate::imports::{expected, results};

#[test]
fn each_refusal_names_the_file_the_match_the_move_and_the_rule() {
    let home = Home::new();
    let results =
        lines(&home.run(&["import", &data("imports/faulty.jsonl"), "--json"]).exits(1).out);
    assert_eq!(results.len(), 9);
    for (id, words) in [
        ("diagonal", ["move 1:", "rule IV"]),
        ("out-of-turn", ["move 5:", "rule III"]),
        ("missing-move", ["move 8", "missing"]),
        ("off-the-board", ["move 3:", "[8,3] is off the board"]),
        ("padded-goop", ["matchGoop claims", "rule XI"]),
        ("wrong-winner", ["winner claims", "rule X"]),
        ("move-after-the-end", ["move 125:", "rule X"]),
        ("unknown-rules", ["unknown rule set \"ii\"", "i-momentum"]),
    ] {
        let result = results.iter().find(|result| result["id"] == id).unwrap();
        assert_eq!(result["outcome"], "refused");
        assert!(
            [&words[..], &["faulty.jsonl", id]]
                .concat()
                .iter()
                .all(|word| text(&result["reason"]).contains(word)),
            "{result}"
        );
    }
    assert_eq!(
        home.json(&["matches"]).iter().map(|row| text(&row["importId"])).collect::<Vec<_>>(),
        ["sound"]
    );
}

#[test]
fn a_file_that_cannot_be_read_to_its_end_changes_nothing() {
    let home = Home::with_history();
    let fresh = jsonl(&history()).replace("match-", "other-").replace("uid-", "new-");
    home.write("sound.jsonl", &fresh);
    home.run(&["simulate", "--matches", "9", "--out", "whole.gz"]).exits(0);
    let (gzip, array) =
        (std::fs::read(home.path("whole.gz")).unwrap(), json!(lines(&fresh)).to_string());
    for (bytes, why) in [
        (&fresh.as_bytes()[..fresh.len() - 50], "cut off in line 13"),
        (&array.as_bytes()[..array.len() - 1], "cut off"),
        (&gzip[..gzip.len() / 2], "cannot read broken"),
        (b"id,winner\n1,green\n", "not JSON"),
        (b"\x00\xff\xfe\x01", "not JSON"),
        (b" \n", "empty"),
        (b"{\"version\": 3}", "no list or map of matches"),
        (b"{\"__collections__\": {\"users\": {\"u\": {}}}}", "matches"),
        ("[".repeat(100_000).as_bytes(), "recursion limit"),
    ] {
        home.write("broken", bytes);
        home.run(&["import", "sound.jsonl", "broken"])
            .exits(1)
            .says("nothing was imported")
            .says(why);
    }
    home.run(&["import", "sound.jsonl", "absent"]).exits(1).says("absent");
    home.pipe(&["import", "-"], "[]").exits(0).says("0 matches");
    assert_eq!(results(&home), expected());
}

#[test]
fn a_broken_line_far_into_a_file_is_named_by_its_number() {
    let (home, mut padded) = (Home::new(), history());
    padded.iter_mut().for_each(|document| document["padding"] = json!("x".repeat(400 << 10)));
    let (early, late) = (jsonl(&padded[..11]), jsonl(&padded[11..]));
    home.write("long", format!("{}\n\n{{\"id\":\"torn\",\n{late}", early.trim_end()));
    home.run(&["import", "long"]).exits(1).says("torn: line 13: it is cut off").says("13 imported");
    assert_eq!(results(&home), expected());
}

#[test]
fn a_huge_match_or_a_broken_line_spares_the_others() {
    let documents = history();
    let mut huge = documents[0].clone();
    huge["padding"] = json!(vec!["x".repeat(1 << 10); 5 << 10]);
    let mut long = documents[1].clone();
    long["moves"] = json!(vec![&documents[1]["moves"][0]; 9_999]);
    let mixed = [documents[2].clone(), huge, long, documents[3].clone()];
    let by_id: Value =
        mixed.iter().map(|document| (text(&document["id"]), document.clone())).collect();
    for file in [
        jsonl(&mixed),
        json!(mixed).to_string(),
        by_id.to_string(),
        jsonl(&[&mixed[1..], &mixed[..1]].concat()),
    ] {
        let run = Home::new().pipe(&["import", "-"], file).exits(1).says("2 imported, 2 refused");
        run.says("match match-01").says("over 4 MiB").says("at most 10000 events");
    }
    let broken =
        format!("{}\n{{\"id\": \"torn\", \"moves\": [1,,\n{}\n", documents[0], documents[1]);
    Home::new()
        .pipe(&["import", "-"], broken)
        .exits(1)
        .says("match torn: line 2")
        .says("2 imported, 1 refused");
}

#[test]
fn what_is_unclear_in_a_match_is_named() {
    let edits = [
        ("/moves/2/potuh", json!(58), "move 3: potuh 58 is ambiguous"),
        ("/moves/2/verb", json!("hop"), "move 3: the verb \"hop\""),
        ("/moves/2/n", json!(2), "move 2 is listed twice"),
        ("/moves/0/by", json!("blue"), "\"blue\" is not green, red or a player's uid"),
        ("/endedAt", json!("2999-01-01T00:00:00Z"), "in the future"),
        ("/endedAt", json!("2025-09-30 23:59"), "time zone"),
        ("/mode", json!("blitz"), "\"blitz\" is not tutorial"),
        ("/players/red", Value::Null, "players.red is missing"),
        ("/matchGoop", json!(12), "matchGoop must be like"),
        ("/id", Value::Null, "needs an id"),
    ];
    let home = Home::new();
    for (field, value, why) in edits {
        let mut document = history().remove(0);
        *document.pointer_mut(field).unwrap() = value;
        home.pipe(&["import", "-"], document.to_string()).exits(1).says(why);
    }
    assert_eq!(home.json(&["matches"]), [] as [Value; 0]);
}
