//! NumPy and SciPy, in a child process that runs `peer.py`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use streamexecutor::bytemuck::{self, Pod};
use tempfile::NamedTempFile;

use crate::Result;

pub struct Python {
    child: Child,
    replies: BufReader<ChildStdout>,
    array: NamedTempFile,
}

impl Python {
    pub fn start() -> Result<Self> {
        let mut command = Command::new("python3");
        command.args(["-c", include_str!("../peer.py")]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let replies = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Self { child, replies, array: NamedTempFile::new()? })
    }

    /// Prepares a case of `peer.py`, for elements of a NumPy type such as `float32`.
    pub fn prepare<T: Pod>(
        &mut self,
        case: &str,
        dtype: &str,
        array: &[T],
        numbers: &[usize],
    ) -> Result {
        std::fs::write(&self.array, bytemuck::cast_slice(array))?;
        let numbers = String::from_iter(numbers.iter().map(|number| format!("\t{number}")));
        self.ask(&format!("{case}\t{dtype}\t{}{numbers}", self.array.path().display())).map(drop)
    }

    /// Runs the case, and gives the seconds that it took.
    pub fn run(&mut self) -> Result<f64> {
        self.ask("run")
    }

    /// What its last run gave.
    pub fn result<T: Pod>(&mut self) -> Result<Vec<T>> {
        self.ask(&format!("save\t{}", self.array.path().display()))?;
        Ok(bytemuck::pod_collect_to_vec(&std::fs::read(&self.array)?))
    }

    fn ask(&mut self, request: &str) -> Result<f64> {
        writeln!(self.child.stdin.as_mut().expect("it is piped"), "{request}")?;
        let mut reply = String::new();
        self.replies.read_line(&mut reply)?;
        reply.trim().parse().map_err(|_| "python3 has stopped; it needs NumPy and SciPy".into())
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        // This closes its input first.
        _ = self.child.wait();
    }
}
