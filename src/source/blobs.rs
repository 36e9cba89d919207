//! Reads blobs from one git process.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use super::{ReadError, git};

pub(super) struct BlobReader {
    git: Child,
    answers: BufReader<ChildStdout>,
}

impl BlobReader {
    pub fn start(repository: &Path) -> io::Result<Self> {
        let mut command = git::command(repository);
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut git = command.spawn()?;
        let answers = BufReader::new(git.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { git, answers })
    }

    pub fn read(&mut self, id: &str, limit: u64) -> Result<Vec<u8>, ReadError> {
        let lacking = || ReadError::Other("git does not have its contents".to_owned());
        self.git.stdin.as_mut().ok_or_else(lacking)?.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let size: u64 = header.split_whitespace().nth(2).and_then(|size| size.parse().ok()).ok_or_else(lacking)?;
        if size > limit {
            return Err(ReadError::TooLarge { limit });
        }
        let mut bytes = vec![0; size as usize + "\n".len()];
        self.answers.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }
}

impl Drop for BlobReader {
    fn drop(&mut self) {
        self.git.kill().ok();
        self.git.wait().ok();
    }
}
