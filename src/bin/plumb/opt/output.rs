//! Where the result goes. A file is replaced in one step, and only by a run that succeeded.

use plumb_files::Draft;
use plumb_mlir::Printed;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

pub enum Output {
    /// Standard output, or a path that cannot be replaced, such as `/dev/null` or a pipe.
    Stream(Option<PathBuf>),
    File(Draft),
}

impl Output {
    pub fn open(path: Option<&Path>) -> io::Result<Output> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            return Ok(Output::Stream(None));
        };
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            Ok(metadata) if !metadata.is_file() || path.starts_with("/dev") => {
                Ok(Output::Stream(Some(path.into())))
            }
            _ => Draft::new(path).map(Output::File),
        }
    }

    /// The file that text can go to at once, since a failed run leaves nothing of it.
    pub fn draft(&self) -> Option<&File> {
        match self {
            Output::File(draft) => Some(draft.file()),
            Output::Stream(_) => None,
        }
    }

    /// Writes `held`, the text that has not gone to the draft, and puts the file in place if the run `succeeded`.
    pub fn finish(self, held: &[Printed], succeeded: bool) -> io::Result<()> {
        let written = match self {
            Output::Stream(None) => write(io::stdout().lock(), held),
            _ if !succeeded => Ok(()),
            Output::Stream(Some(path)) => write(File::options().append(true).open(path)?, held),
            Output::File(draft) => write(draft.file(), held).and_then(|()| draft.commit()),
        };
        // The reader has seen all that it wants.
        written.or_else(
            |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
        )
    }
}

pub fn write(out: impl Write, texts: &[Printed]) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    texts.iter().flat_map(Printed::pieces).try_for_each(|piece| out.write_all(piece.as_bytes()))?;
    out.flush()
}

/// Writes to standard error, which may be closed.
pub fn report(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
