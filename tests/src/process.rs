//! Servers that a test starts, and waiting for them.

use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use tempfile::NamedTempFile;

/// Only ends a hang. Nothing is expected to come near it.
const PATIENCE: Duration = Duration::from_secs(600);

/// Calls `probe` until it gives a value.
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// A child process that is killed when dropped. A failing test shows the end of its output.
pub struct Daemon {
    child: Child,
    log: NamedTempFile,
}

impl Daemon {
    /// Starts the command, and keeps what it prints.
    pub fn start(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let child = command
            .stdin(Stdio::null())
            .stdout(log.as_file().try_clone().unwrap())
            .stderr(log.as_file().try_clone().unwrap())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        Self { child, log }
    }

    /// Waits for the process to print `marker`, and returns the word that follows it.
    pub fn word_after(&mut self, marker: &str) -> String {
        wait_for(marker, || {
            self.assert_running();
            let output = self.output();
            let (word, _) = output.split_once(marker)?.1.split_once(char::is_whitespace)?;
            Some(word.to_owned())
        })
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Sends SIGTERM, and waits for the process to end.
    pub fn terminate(&mut self) -> ExitStatus {
        let kill = Command::new("sh").args(["-c", &format!("kill {}", self.id())]).status();
        assert!(kill.unwrap().success());
        self.child.wait().unwrap()
    }

    /// Fails if the process has ended.
    pub fn assert_running(&mut self) {
        assert_eq!(self.child.try_wait().unwrap(), None, "the process ended");
    }

    /// All that it has printed, on both streams.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap_or_default()).into_owned()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if thread::panicking() {
            let output = self.output();
            let lines: Vec<_> = output.lines().collect();
            eprintln!("{}\n", lines[lines.len().saturating_sub(20)..].join("\n"));
        }
    }
}
