use serde_json::json;
use sodtori_api::Problem;
use sodtori_api::wire::Phase;
use sodtori_ledger::store::Fault;

use crate::rig::*;

/// As a client does: the same request again, until it is answered.
fn insist<T>(mut request: impl FnMut() -> Result<T, Problem>) -> T {
    request().or_else(|_| request()).unwrap()
}

#[test]
fn a_match_survives_the_failure_of_each_of_its_commits() {
    for fault in [Fault::BeforeWrite, Fault::AfterWrite] {
        for spared in 0.. {
            let rig = Rig::new();
            let (service, players) = (&rig.service, [rig.guest(), rig.guest()]);
            let new = serde_json::from_value(json!({ "mode": "play" })).unwrap();
            rig.store.fail_after(spared, fault);
            let code = insist(|| service.create(&players[0], &new, Some("key"))).0;
            insist(|| service.join(&players[1], code));
            let mut receipts = Vec::new();
            for _ in 0..4 {
                let (caller, action) = rig.next_action(code, &players);
                receipts.extend(insist(|| service.act(caller, code, action)).0.receipt);
            }
            receipts.extend(insist(|| service.resign(&players[1], code)).receipt);
            insist(|| service.settle());
            insist(|| service.tick());
            let unspent = rig.store.disarm();

            let events = service.replay(code).unwrap().events;
            assert_eq!(
                receipts.iter().map(|receipt| receipt.sig).collect::<Vec<_>>(),
                events[1..].iter().map(|event| event.sig()).collect::<Vec<_>>()
            );
            assert_eq!(rig.state(code).state, Phase::Ended);
            let me = service.me(&players[0]).unwrap();
            assert_eq!(
                (me.open_matches.len(), me.profile.forever),
                (0, rig.state(code).match_goop.green.into())
            );
            rig.assert_sound();
            if unspent {
                assert!(spared >= 10);
                break;
            }
        }
    }
}
