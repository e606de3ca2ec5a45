use std::sync::RwLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::*;
use crate::players::*;

const MATCHES: usize = 50;
const ANSWERS_BETWEEN_KILLS: usize = 150;
const SETTINGS: [&str; 1] = ["limits.requests_per_minute_per_player=0"];

/// The server's address, which changes with each start, and the actions answered so far.
struct Stage(RwLock<String>, AtomicUsize);

impl Stage {
    /// Sends the same request until some server answers it.
    fn insist(&self, player: &Player, method: &str, path: &str, body: &Value) -> Value {
        eventually(|| {
            let mut api = player.api.with("Idempotency-Key", "only-match");
            api.url = self.0.read().unwrap().clone();
            let reply = api.try_send(method, path, body).ok()?;
            assert!(reply.status < 300, "{reply:?}");
            Some(reply.body)
        })
    }

    /// Plays a match to its end, and gives its code and every receipt.
    fn play(&self, players: &[Player; 2]) -> (String, Vec<Value>) {
        let path =
            path_of(&self.insist(&players[0], "POST", "/v1/matches", &json!({ "mode": "play" })));
        let mut to_act =
            self.insist(&players[1], "POST", &format!("{path}/join"), &Value::Null)["toAct"]
                .clone();
        let mut receipts = Vec::new();
        loop {
            let player = &players[usize::from(to_act == "red")];
            let answer = if receipts.len() < 70 {
                let action = choose(
                    &self.insist(player, "GET", &format!("{path}/legal"), &Value::Null),
                    &path,
                );
                self.insist(player, "POST", &format!("{path}/actions"), &action)
            } else {
                self.insist(player, "POST", &format!("{path}/resign"), &Value::Null)
            };
            self.1.fetch_add(1, Ordering::Relaxed);
            receipts.push(answer["receipt"].clone());
            match answer["event"]["causes"].as_array().filter(|_| answer["then"] == json!([])) {
                Some(causes) => to_act = causes.last().unwrap()["next"].clone(),
                None => return (code_in(&path).into(), receipts),
            }
        }
    }
}

#[test]
fn every_receipt_is_honoured_after_sigkill_upon_sigkill() {
    let home = Home::new();
    let mut server = home.serve(&SETTINGS);
    let stage = Stage(RwLock::new(server.api.url.clone()), AtomicUsize::new(0));
    let pairs: Vec<_> =
        (0..MATCHES).map(|_| [(); 2].map(|()| Player::guest(&server.api))).collect();
    let mut kills = 0;
    let played: Vec<_> = std::thread::scope(|scope| {
        let matches: Vec<_> =
            pairs.iter().map(|players| scope.spawn(|| stage.play(players))).collect();
        while !matches.iter().all(|thread| thread.is_finished()) {
            std::thread::sleep(Duration::from_millis(3));
            if stage.1.load(Ordering::Relaxed) >= (kills + 1) * ANSWERS_BETWEEN_KILLS {
                server.child.kill().unwrap();
                // Another test's server could take the freed port. This one is always refused.
                *stage.0.write().unwrap() = "http://127.0.0.1:0".into();
                server.child.wait().unwrap();
                server = home.serve(&SETTINGS);
                *stage.0.write().unwrap() = server.api.url.clone();
                kills += 1;
            }
        }
        matches.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert!(kills >= 10, "{kills}");
    for (code, receipts) in played {
        let events = server.api.get(&format!("/v1/replays/{code}")).is(200)["events"].clone();
        assert_eq!(events.as_array().unwrap().last().unwrap()["type"], "END");
        for (seq, receipt) in (1..).zip(receipts) {
            assert_eq!([&receipt["seq"], &receipt["sig"]], [&json!(seq), &events[seq]["sig"]]);
            assert!(serde_json::from_value::<sodtori_ledger::Receipt>(receipt).unwrap().verifies());
        }
    }
    assert_eq!(home.json(&["audit", "--all", "--strict"])[0]["matches"], MATCHES);
}
