//! Finding a ledger's API: at a URL, in the server that holds the data directory, or else in an
//! app that this process starts for itself on loopback.

use std::net::{Ipv4Addr, TcpListener};
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use sodtori_api::Settings;
use sodtori_api::http::{Purpose, Server};
use sodtori_api::service::{Service, SystemClock};
use sodtori_api::wire::Keys;
use sodtori_ledger::store::{Db, MemoryStore};
use sodtori_ledger::{DataDir, DataDirError, SecretKey};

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
    _dir: Option<DataDir>,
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
        let file = std::fs::read(path.join(SERVER_FILE)).ok();
        if let Some(ServerFile { url, token }) =
            file.and_then(|bytes| serde_json::from_slice(&bytes).ok())
        {
            let client = Client::local(&url, &token);
            if client.get::<Keys>("/v1/keys", &[]).is_ok() {
                return Ok(Holder::Server(client));
            }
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

/// The service on `dir`, or on an empty ledger in memory.
pub fn service(dir: Option<&DataDir>, settings: &Settings) -> Result<Arc<Service>> {
    let parts = match dir {
        Some(dir) => dir.open(settings.write_queue.get().into())?,
        None => (Db::new(Arc::new(MemoryStore::default())), SecretKey::from_seed(rand::random())),
    };
    Ok(Service::open(parts, settings.clone(), Arc::new(SystemClock), rand::random())?)
}

impl Connection {
    pub fn open(context: &Context, if_absent: IfAbsent) -> Result<Connection> {
        let to = |client| Connection { client, _app: None, _dir: None };
        if let Some(url) = &context.url {
            return Client::remote(url, context.token.clone()).map(to);
        }
        let path = context.data();
        if if_absent != IfAbsent::Create && !DataDir::exists(&path)? {
            let absent = format!(
                "{} holds no ledger yet: import some matches, or pass --data or --url",
                path.display()
            );
            if if_absent == IfAbsent::Fail {
                bail!(absent);
            }
            output::note(format_args!("note: {absent}"));
            return Connection::private(None, &context.settings);
        }
        match take(&path)? {
            Holder::Us(dir) => Connection::private(Some(dir), &context.settings),
            Holder::Server(client) => Ok(to(client)),
        }
    }

    pub fn private(dir: Option<DataDir>, settings: &Settings) -> Result<Connection> {
        let service = service(dir.as_ref(), settings)?;
        let app = Server::start(
            &service,
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?,
            Purpose::Command,
        )?;
        let client = Client::local(&format!("http://{}", app.address()), service.operator_token());
        Ok(Connection { client, _app: Some(app), _dir: dir })
    }
}
