use serde_json::{Value, json};
use sodtori_ledger::Receipt;

use crate::harness::*;
use crate::players::*;

#[test]
fn an_action_lands_once_at_its_seq_and_every_refusal_says_why() {
    let home = Home::new();
    let server = home.serve(&[]);
    let (path, players) = duel(&server.api);
    let actions = format!("{path}/actions");
    let (mover, action) = next_turn(&path, &players).unwrap();
    let waiter = players.iter().find(|player| player.id != mover.id).unwrap();
    let changed = |field: &str, value: Value| {
        let mut changed = action.clone();
        changed[field] = value;
        changed
    };
    Player::guest(&server.api).api.post(&actions, action.clone()).refused(403, "not_seated");
    waiter.api.post(&actions, action.clone()).refused(409, "not_your_turn");
    mover.api.post(&actions, changed("seq", json!(2))).refused(409, "seq_ahead");
    mover.api.post(&actions, changed("from", json!([8, 0]))).refused(400, "bad_request");
    assert_eq!(
        mover.api.post(&actions, changed("type", json!("BOOP"))).refused(422, "illegal_action")["rule"],
        "VI"
    );

    let answer = mover.api.post(&actions, action.clone()).is(201);
    let receipt: Receipt = serde_json::from_value(answer["receipt"].clone()).unwrap();
    assert!(receipt.verifies() && receipt.key.to_string() == home.run(&["key", "show"]).out.trim());
    assert_eq!(
        [&answer["receipt"]["sig"], &answer["receipt"]["seq"]],
        [&answer["event"]["sig"], &json!(1)]
    );
    waiter.api.post(&actions, action.clone()).refused(409, "seq_taken");
    mover.api.post(&actions, changed("type", json!("MOVE"))).refused(409, "seq_taken");

    play(&path, &players, 3);
    let resigned = waiter.api.post(&format!("{path}/resign"), Value::Null).is(200);
    assert_eq!(waiter.api.post(&format!("{path}/resign"), Value::Null).is(200), resigned);
    mover.api.post(&format!("{path}/resign"), Value::Null).refused(409, "match_over");
    mover.api.post(&actions, changed("seq", json!(6))).refused(409, "match_over");
    assert_eq!(mover.api.post(&actions, action).is(200), answer);
}

#[test]
fn of_racing_requests_exactly_one_wins() {
    let home = Home::new();
    let server = home.serve(&[]);
    let race = |requests: Vec<(&Player, String, Value)>| -> Vec<u16> {
        let mut statuses: Vec<_> = std::thread::scope(|scope| {
            let racers = requests.into_iter().map(|(player, path, body)| {
                scope.spawn(move || player.api.post(&path, body).status)
            });
            racers.collect::<Vec<_>>().into_iter().map(|racer| racer.join().unwrap()).collect()
        });
        statuses.sort();
        statuses
    };
    let (path, players) = duel(&server.api);
    for seq in 1..9 {
        let mover = next_turn(&path, &players).unwrap().0;
        let mut actions =
            server.api.get(&format!("{path}/legal")).is(200)["actions"].as_array().unwrap()[..4]
                .to_vec();
        actions.iter_mut().for_each(|action| action["seq"] = json!(seq));
        assert_eq!(
            race(
                actions
                    .into_iter()
                    .map(|action| (mover, format!("{path}/actions"), action))
                    .collect()
            ),
            [201, 409, 409, 409]
        );
    }
    assert_eq!(
        race(
            players.iter().map(|player| (player, format!("{path}/resign"), Value::Null)).collect()
        ),
        [200, 409]
    );
    let (invitation, guests) = (
        players[0].create(json!({ "mode": "play" })),
        [(); 4].map(|()| Player::guest(&server.api)),
    );
    assert_eq!(
        race(
            guests.iter().map(|guest| (guest, format!("{invitation}/join"), Value::Null)).collect()
        ),
        [200, 409, 409, 409]
    );
}

#[test]
fn timeouts_stalls_and_aborts_need_no_client() {
    let home = Home::new();
    let server = home.serve(&[]);
    let hasty = Player::guest(&server.api).create(json!({ "mode": "cpu", "turnLimitMs": 200 }));
    let row = judged(&server.api, &hasty)["match"].clone();
    assert_eq!([&row["endReason"], &row["winner"]], ["timeout", "red"]);

    let (path, players) = duel(&server.api);
    let mut side = usize::from(server.api.get(&path).is(200)["toAct"] == "red");
    for turn in 0..100 {
        let (y, dir) = [[(7, "UP"), (6, "DOWN")], [(0, "DOWN"), (1, "UP")]][side][turn / 2 % 2];
        players[side]
            .api
            .post(
                &format!("{path}/actions"),
                json!({ "seq": turn + 1, "type": "MOVE", "from": [0, y], "dir": dir }),
            )
            .is(201);
        side = 1 - side;
    }
    assert_eq!(judged(&server.api, &path)["match"]["endReason"], "stalled");

    let (path, players) = duel(&server.api);
    play(&path, &players, 12);
    home.run(&["audit", code_in(&path)]).exits(0).says("no END yet");
    home.run(&["abort", code_in(&path)]).exits(0);
    assert_eq!(judged(&server.api, &path)["match"]["reason"], "aborted");
    home.run(&["audit", "--all"]).exits(0);
}
