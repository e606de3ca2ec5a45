use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};
use sodtori_api::service::{Caller, Clock, Service, Visit};
use sodtori_api::wire::{MatchState, NewAction, NewGuest};
use sodtori_api::{Problem, Settings};
use sodtori_engine::{Action, greedy_action};
use sodtori_ledger::store::{Db, MemoryStore};
use sodtori_ledger::{Code, SecretKey};

pub const MINUTE: u64 = 60_000;
pub const DAY: u64 = 24 * 60 * MINUTE;

pub struct Hands(AtomicU64);

impl Clock for Hands {
    fn now_ms(&self) -> u64 {
        self.0.load(Ordering::SeqCst)
    }
}

pub struct Rig {
    pub store: Arc<MemoryStore>,
    pub service: Arc<Service>,
    clock: Arc<Hands>,
    boots: u8,
}

fn open(store: &Arc<MemoryStore>, clock: &Arc<Hands>, boots: u8) -> Arc<Service> {
    let parts = (Db::new(store.clone()), SecretKey::from_seed([1; 32]));
    let service = Service::open(parts, Settings::default(), clock.clone(), [boots; 32]).unwrap();
    service.tick().unwrap();
    service
}

impl Rig {
    pub fn new() -> Rig {
        let (store, clock) = (Arc::default(), Arc::new(Hands(AtomicU64::new(1_790_900_000_000))));
        Rig { service: open(&store, &clock, 0), store, clock, boots: 0 }
    }

    pub fn now(&self) -> u64 {
        self.clock.now_ms()
    }

    /// Sets the clock, with nothing running meanwhile.
    pub fn jump(&self, ms: i64) {
        self.clock.0.store(self.now().checked_add_signed(ms).unwrap(), Ordering::SeqCst);
    }

    /// Lets time pass with the server up.
    pub fn wait(&self, ms: u64) {
        let until = self.now() + ms;
        loop {
            self.service.settle().unwrap();
            while self.service.tick().unwrap() {}
            if self.now() == until {
                return;
            }
            self.jump((until - self.now()).min(1000) as i64);
        }
    }

    pub fn restart_after(&mut self, ms: u64) {
        self.jump(ms as i64);
        self.boots += 1;
        self.service = open(&self.store, &self.clock, self.boots);
    }

    pub fn guest(&self) -> Caller {
        let visit = Visit { token: None, device: None, address: [127, 0, 0, 1].into() };
        let token = Some(self.service.new_guest(&visit, &NewGuest::default()).unwrap().token);
        self.service.caller(&Visit { token, ..visit }).unwrap()
    }

    pub fn create(&self, host: &Caller, new: Value) -> Code {
        self.service.create(host, &serde_json::from_value(new).unwrap(), None).unwrap().0
    }

    /// A Play match with two minutes a turn.
    pub fn duel(&self) -> (Code, [Caller; 2]) {
        let players = [self.guest(), self.guest()];
        let code = self.create(&players[0], json!({ "mode": "play", "turnLimitMs": 2 * MINUTE }));
        self.service.join(&players[1], code).unwrap();
        (code, players)
    }

    pub fn state(&self, code: Code) -> MatchState {
        self.service.match_state(code, None).unwrap()
    }

    /// Who is to act, and what the CPU would do in their place.
    pub fn next_action<'a>(&self, code: Code, players: &'a [Caller]) -> (&'a Caller, NewAction) {
        let state = self.state(code);
        let seat = state.players.unwrap()[state.to_act.unwrap()];
        let seq = state.seq.unwrap() + 1;
        let Action { verb, from, dir } =
            greedy_action(state.position.unwrap(), state.rules, seq.into()).unwrap();
        (
            players.iter().find(|caller| seat == caller.player.into()).unwrap(),
            NewAction { seq, verb, from, dir },
        )
    }

    pub fn step(&self, code: Code, players: &[Caller]) -> Result<(), Problem> {
        let (caller, action) = self.next_action(code, players);
        self.service.act(caller, code, action).map(drop)
    }

    pub fn assert_sound(&self) {
        let mut cursor = None;
        loop {
            let page = self.service.sweep(None, cursor.as_deref(), true).unwrap();
            assert_eq!(page.faults, []);
            let Some(next) = page.next else { return };
            cursor = Some(next);
        }
    }
}
