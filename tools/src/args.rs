use std::path::PathBuf;

use clap::Parser;

use crate::commands::Command;

/// The match ledger for Sod Tori: signed replays, audits and leaderboards.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 fine; 1 unsound, refused or not found; 2 a wrong call."
)]
pub struct Args {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Global {
    /// The data directory [default: ./sodtori-data]
    #[arg(long, global = true, value_name = "DIR", conflicts_with = "url")]
    pub data: Option<PathBuf>,
    /// Keep the ledger in PostgreSQL. The data directory then holds only the signing key.
    /// SODTORI_DATABASE keeps a password out of the process list
    #[arg(long, global = true, value_name = "postgres://…", conflicts_with = "url")]
    pub database: Option<String>,
    /// A server to use instead of a data directory
    #[arg(long, global = true)]
    pub url: Option<String>,
    /// An admin token for --url. SODTORI_TOKEN keeps it out of the process list
    #[arg(long, global = true)]
    pub token: Option<String>,
    /// A TOML file of settings
    #[arg(long, global = true, value_name = "FILE", env = "SODTORI_CONFIG")]
    pub config: Option<PathBuf>,
    /// One setting, over the file and the environment
    #[arg(long, global = true, value_name = "NAME=VALUE")]
    pub set: Vec<String>,
    /// Print one JSON object, or one a line for a list
    #[arg(long, global = true)]
    pub json: bool,
}
