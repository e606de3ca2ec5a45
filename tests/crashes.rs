use std::time::Duration;

use crate::harness::*;
use crate::players::*;
use crate::stage::*;

const MATCHES: usize = 50;
const ANSWERS_BETWEEN_KILLS: usize = 150;

#[test]
fn every_receipt_is_honoured_after_sigkill_upon_sigkill() {
    let home = Home::new();
    let mut server = home.serve(&SETTINGS);
    let stage = Stage::new(&[&server]);
    let pairs: Vec<_> =
        (0..MATCHES).map(|_| [(); 2].map(|()| Player::guest(&server.api))).collect();
    let mut kills = 0;
    let played: Vec<_> = std::thread::scope(|scope| {
        let matches: Vec<_> =
            pairs.iter().map(|players| scope.spawn(|| stage.play(players))).collect();
        while !matches.iter().all(|thread| thread.is_finished()) {
            std::thread::sleep(Duration::from_millis(3));
            if stage.answers() >= (kills + 1) * ANSWERS_BETWEEN_KILLS {
                stage.kill(0, &mut server);
                server = home.serve(&SETTINGS);
                stage.enter(0, &server);
                kills += 1;
            }
        }
        matches.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert!(kills >= 10, "{kills}");
    assert_honoured(&server.api, &played);
    assert_eq!(home.json(&["audit", "--all", "--strict"])[0]["matches"], MATCHES);
}
