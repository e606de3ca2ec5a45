//! Finding a ledger's API: at a URL, in the server that holds the data directory, or else in an
//! app that this process starts for itself on loopback.

use std::net::{Ipv4Addr, TcpListener};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use sodtori_api::Settings;
use sodtori_api::http::{Purpose, Server};
use sodtori_api::service::{Clock, Service, SystemClock};
use sodtori_api::wire::Keys;
use sodtori_ledger::store::{Db, GroupCommit, MemoryStore, PostgresStore};
use sodtori_ledger::{DataDir, DataDirError, SecretKey, journal};

use crate::client::Client;
use crate::context::Context;
use crate::output;

pub const SERVER_FILE: &str = "server.json";
const PATIENCE: Duration = Duration::from_secs(600);

/// What `serve` leaves in its data directory for the commands.
#[derive(Serialize, Deserialize)]
pub struct ServerFile {
    pub url: String,
    pub token: String,
}

/// What a command does when the data directory holds no ledger yet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfAbsent {
    Create,
    /// Answer as an empty ledger would, and leave no directory behind.
    Empty,
    Fail,
}

/// Fields drop in order: the app stops before its directory is unlocked.
pub struct Connection {
    client: Client,
    _app: Option<Server>,
    _home: Option<Home>,
}

impl Deref for Connection {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

pub enum Holder {
    Us(DataDir),
    Server(Client),
}

/// Locks the directory, unless a server holds it. Another command is waited for.
pub fn take(path: &Path) -> Result<Holder> {
    let (started, mut said) = (Instant::now(), false);
    loop {
        match DataDir::lock(path) {
            Ok(dir) => {
                // A server that was killed leaves its file behind.
                let _ = std::fs::remove_file(path.join(SERVER_FILE));
                return Ok(Holder::Us(dir));
            }
            Err(DataDirError::InUse(_)) if started.elapsed() < PATIENCE => {}
            Err(error) => return Err(error.into()),
        }
        if let Some(client) = server_of(path) {
            return Ok(Holder::Server(client));
        }
        if started.elapsed() > Duration::from_secs(2) && !std::mem::replace(&mut said, true) {
            output::note(format_args!(
                "waiting for another sodtori to finish with {}",
                path.display()
            ));
        }
        std::thread::sleep(Duration::from_millis(25));
    }
}

fn server_of(path: &Path) -> Option<Client> {
    let ServerFile { url, token } =
        serde_json::from_slice(&std::fs::read(path.join(SERVER_FILE)).ok()?).ok()?;
    let client = Client::local(&url, &token);
    client.get::<Keys>("/v1/keys", &[]).is_ok().then_some(client)
}

pub fn database(url: &str, settings: &Settings) -> Result<Db> {
    let store = Arc::new(PostgresStore::open(url, settings.database_connections)?);
    Ok(Db::new(Arc::new(GroupCommit::new(store, settings.write_queue.get().into())?)))
}

/// Where a ledger is kept.
pub enum Home {
    Dir(DataDir),
    /// With the directory of its key, which nodes may share.
    Database(Db, PathBuf),
    Memory,
}

impl Home {
    pub fn service(&self, settings: &Settings) -> Result<Arc<Service>> {
        let now_ms = SystemClock.now_ms();
        let parts = match self {
            Home::Dir(dir) => dir.open(settings.write_queue.get().into(), now_ms)?,
            Home::Database(db, dir) => (db.clone(), DataDir::key(dir, db, now_ms)?),
            Home::Memory => {
                (Db::new(Arc::new(MemoryStore::default())), SecretKey::from_seed(rand::random()))
            }
        };
        Ok(Service::open(parts, settings.clone(), Arc::new(SystemClock), rand::random())?)
    }

    pub fn dir(&self) -> Option<&Path> {
        match self {
            Home::Dir(dir) => Some(dir.path()),
            Home::Database(_, dir) => Some(dir),
            Home::Memory => None,
        }
    }
}

impl From<DataDir> for Home {
    fn from(dir: DataDir) -> Home {
        Home::Dir(dir)
    }
}

impl Connection {
    pub fn open(context: &Context, if_absent: IfAbsent) -> Result<Connection> {
        let to = |client| Connection { client, _app: None, _home: None };
        if let Some(url) = &context.url {
            return Client::remote(url, context.token.clone()).map(to);
        }
        let (path, settings) = (context.data(), &context.settings);
        let db = context.database.as_deref().map(|url| database(url, settings)).transpose()?;
        let exists = match (&db, DataDir::exists(&path)) {
            (Some(db), _) => journal::length(db)? > 0,
            // A node whose ledger is in PostgreSQL leaves its address beside its key.
            (None, Err(keyed @ DataDirError::OnlyKey(_))) => {
                return Ok(to(server_of(&path).ok_or(keyed)?));
            }
            (None, exists) => exists?,
        };
        if if_absent != IfAbsent::Create && !exists {
            let place =
                if db.is_some() { "the database".into() } else { path.display().to_string() };
            let absent = format!(
                "{place} holds no ledger yet: import some matches, or pass --data or --url"
            );
            if if_absent == IfAbsent::Fail {
                bail!(absent);
            }
            output::note(format_args!("note: {absent}"));
            return Connection::private(Home::Memory, settings);
        }
        if let Some(db) = db {
            return Connection::private(Home::Database(db, path), settings);
        }
        match take(&path)? {
            Holder::Us(dir) => Connection::private(dir.into(), settings),
            Holder::Server(client) => Ok(to(client)),
        }
    }

    pub fn private(home: Home, settings: &Settings) -> Result<Connection> {
        let service = home.service(settings)?;
        let app = Server::start(
            &service,
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?,
            Purpose::Command,
        )?;
        let client = Client::local(&format!("http://{}", app.address()), service.operator_token());
        Ok(Connection { client, _app: Some(app), _home: Some(home) })
    }
}
