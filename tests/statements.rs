//! What a request costs PostgreSQL, by its own log.

use std::sync::Arc;

use serde_json::Value;
use sodtori_ledger::DataDir;
use sodtori_postgres::PostgresStore;
use sodtori_service::{Clock, Service, Settings, SystemClock};
use sodtori_store::{Db, GroupCommit};

use crate::harness::*;
use crate::players::*;
use crate::postgres::Postgres;

fn node(home: &Home, postgres: &Postgres) -> Arc<Service> {
    let store = Arc::new(PostgresStore::open(&postgres.url(), 4).unwrap());
    let db = Db::new(Arc::new(GroupCommit::new(store, 64).unwrap()));
    let key = DataDir::key(&home.path("sodtori-data"), &db, SystemClock.now_ms()).unwrap();
    Service::open((db, key), Settings::default(), Arc::new(SystemClock), rand::random()).unwrap()
}

fn logging() -> Postgres {
    let postgres = Postgres::start();
    postgres.sql("ALTER SYSTEM SET log_statement = 'all'");
    postgres.sql("ALTER SYSTEM SET log_parameter_max_length = 0");
    postgres.sql("SELECT pg_reload_conf()");
    postgres
}

/// Those that `work` causes, except in setting up a connection.
fn statements(postgres: &Postgres, work: impl FnOnce()) -> Vec<String> {
    let log = || std::fs::read_to_string(postgres.dir.path().join("log")).unwrap();
    let before = log().len();
    work();
    let log = log();
    let entries = log[before..].split("LOG:  ").skip(1);
    entries.filter(|entry| !entry.contains("SET plan_cache_mode")).map(str::to_owned).collect()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_action_takes_four_statements_and_the_next_three_with_no_advisory_lock() {
    let (postgres, home) = (logging(), Home::new());
    // With no timers, every statement is the request's.
    let server = sodtori_api::Server::private(&node(&home, &postgres)).unwrap();
    let (path, players) = duel(&Api::at(&format!("http://{}", server.address())));
    let (player, action) = next_turn(&path, &players).unwrap();
    let acting =
        statements(&postgres, || _ = player.api.post(&format!("{path}/actions"), action).is(201));
    assert!(acting.len() == 4 && !acting.concat().contains("advisory"), "{acting:#?}");
    assert!(acting[2].contains("UPDATE") && acting[3].contains("pg_notify"), "{acting:#?}");
    let (player, action) = next_turn(&path, &players).unwrap();
    let next =
        statements(&postgres, || _ = player.api.post(&format!("{path}/actions"), action).is(201));
    assert!(next.len() == 3 && next[1].contains("UPDATE"), "{next:#?}");
    let ending = statements(&postgres, || {
        _ = player.api.post(&format!("{path}/resign"), Value::Null).is(200)
    });
    assert!(ending.concat().contains("advisory"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn no_page_takes_more_than_thirty_statements() {
    let postgres = logging();
    let home = Home::on(postgres.url());
    let matches = lines(&home.run(&["simulate"]).exits(0).out);
    home.import(&matches[..600]);
    let server = sodtori_api::Server::private(&node(&home, &postgres)).unwrap();
    let api = Api::at(&format!("http://{}", server.address()));
    let newest = &home.json(&["matches"])[0];
    let (code, season) = (text(&newest["code"]), text(&newest["season"]));
    let leaders = api.get(&format!("/v1/leaderboards/{season}/goop")).is(200)["rows"].clone();
    let (leader, name) = (text(&leaders[0]["player"]), text(&leaders[0]["name"]));
    home.run(&[
        "disqualify",
        text(&leaders[1]["player"]),
        "--season",
        season,
        "--reason",
        "A ring",
    ])
    .exits(0);
    for (more, page) in matches[600..].chunks(10).zip([
        format!("/?season={season}"),
        format!("/players/{leader}"),
        format!("/players/{leader}"),
        format!("/players?name={}", &name[..1]),
        format!("/leaderboards/{season}/goop?around={leader}"),
        format!("/r/{code}"),
        format!("/r/{code}.png"),
        format!("/play/{code}"),
    ]) {
        // So the boards in memory are behind.
        home.import(more);
        let open =
            || assert_eq!(api.open("GET", &page, &Value::Null).unwrap().status(), 200, "{page}");
        let count = statements(&postgres, open).len();
        eprintln!("{page}: {count}");
        assert!((1..=30).contains(&count), "{page} took {count}");
    }
}
