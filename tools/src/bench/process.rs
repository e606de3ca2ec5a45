use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

/// `sodtori` in a process of its own, so that its memory is its own. Dropping this kills it.
pub(super) struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Process {
    pub(super) fn command() -> Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command.env_clear().stdout(Stdio::piped());
        Ok(command)
    }

    /// Fails once the process has exited.
    pub(super) fn peak_mib(&self) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let kib = status.lines().find_map(|line| {
            line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<f64>().ok()
        });
        Ok(kib.context("no VmHWM in /proc")? / 1024.0)
    }
}
