//! Where the result goes. A file is replaced in one step, and only by a run that succeeded.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

pub enum Output {
    /// Standard output, or a path that cannot be replaced, such as `/dev/null` or a pipe.
    Stream(Option<PathBuf>),
    File {
        draft: NamedTempFile,
        path: PathBuf,
    },
}

impl Output {
    pub fn open(path: Option<&Path>) -> io::Result<Output> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            return Ok(Output::Stream(None));
        };
        let existing = fs::metadata(path).ok();
        match &existing {
            Some(metadata) if metadata.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Some(metadata) if !metadata.is_file() || path.starts_with("/dev") => {
                return Ok(Output::Stream(Some(path.into())));
            }
            _ => {}
        }
        // A link is written through, as any other tool would.
        let path =
            if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        let create = |draft: &Path| File::options().write(true).create_new(true).open(draft);
        let folder = path.parent().unwrap_or(&path);
        let draft = tempfile::Builder::new().prefix(".plumb-").make_in(folder, create)?;
        if let Some(metadata) = existing {
            draft.as_file().set_permissions(metadata.permissions())?;
        }
        Ok(Output::File { draft, path })
    }

    /// The file that text can go to at once, since a failed run leaves nothing of it.
    pub fn draft(&self) -> Option<&File> {
        match self {
            Output::File { draft, .. } => Some(draft.as_file()),
            Output::Stream(_) => None,
        }
    }

    /// Writes `held`, the text that has not gone to the draft, and puts the file in place if the run `succeeded`.
    pub fn finish(self, held: &[String], succeeded: bool) -> io::Result<()> {
        let write = |out: &mut dyn Write| {
            let mut out = BufWriter::new(out);
            held.iter().try_for_each(|text| out.write_all(text.as_bytes()))?;
            out.flush()
        };
        let written = match self {
            Output::Stream(None) => write(&mut io::stdout().lock()),
            _ if !succeeded => Ok(()),
            Output::Stream(Some(path)) => write(&mut File::options().append(true).open(path)?),
            Output::File { mut draft, path } => {
                write(&mut draft)?;
                draft.persist(path).map(drop).map_err(|error| error.error)
            }
        };
        // The reader has seen all that it wants.
        written.or_else(
            |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
        )
    }
}
