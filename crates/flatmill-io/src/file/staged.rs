//! An output file that appears whole or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::mem;
use std::path::{self, Path, PathBuf};

use tempfile::{Builder, TempPath};

use super::access::{self, Access};
use super::disk::DiskWriter;
use super::paths::{is_descriptor, resolve};
use super::staging::Staging;
use super::unnamed;
use crate::context::Context;

/// How the name of a file that is not yet published begins and ends.
pub(crate) const HIDDEN_PREFIX: &str = ".flatmill-";
pub(crate) const HIDDEN_SUFFIX: &str = ".tmp";

pub fn is_temporary(name: &str) -> bool {
    name.starts_with(HIDDEN_PREFIX) && name.ends_with(HIDDEN_SUFFIX)
}

/// A file that appears whole or not at all. Dropping it aborts.
///
/// A replaced file keeps its permissions and its owner, and a link is followed.
/// A device or FIFO is written straight through.
pub struct Staged {
    /// `None` once it is closed.
    out: Option<DiskWriter>,
    is_synced: bool,
    name_state: NameState,
    target: PathBuf,
}

/// Which name the file has so far.
enum NameState {
    /// It has none, so not even a kill leaves it behind.
    Unnamed,
    /// It has a temporary name beside its target.
    Hidden(TempPath),
    /// It has its final name: it is published, or it is a device that is written directly.
    Final,
}

impl Staged {
    /// Starts a file for `path`, and creates the folders that it lacks.
    pub fn create(path: &Path) -> io::Result<Staged> {
        Staged::create_with(path, unnamed::create)
    }

    fn create_with(path: &Path, create_unnamed: fn(&Path) -> Option<File>) -> io::Result<Staged> {
        let target = resolve(path);
        let write_through = || {
            let out = DiskWriter::new(File::options().append(true).open(path)?);
            Ok(Staged { out: Some(out), is_synced: false, name_state: NameState::Final, target: target.clone() })
        };
        if is_descriptor(path) {
            return write_through();
        }
        let existing = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let names_folder = path.file_name().is_none() || path.to_string_lossy().ends_with(path::is_separator);
        if names_folder || existing.as_ref().is_some_and(|found| found.is_dir()) {
            return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder, not a file"));
        }
        if existing.as_ref().is_some_and(|found| !found.is_file()) {
            return write_through();
        }
        let folder = folder_of(&target);
        fs::create_dir_all(folder)?;
        let (file, name_state) = match create_unnamed(folder) {
            Some(file) => (file, NameState::Unnamed),
            None => {
                let (file, name) = hidden_name_builder().make_in(folder, |name| File::create_new(name))?.into_parts();
                (file, NameState::Hidden(name))
            }
        };
        if let Some(replaced) = existing {
            access::inherit(&file, &replaced)?;
        }
        Ok(Staged { out: Some(DiskWriter::new(file)), is_synced: false, name_state, target })
    }

    /// Takes on the permissions and the owner of the file that it is a copy of.
    pub(crate) fn inherit(&mut self, old: &Metadata) -> io::Result<()> {
        access::inherit(&self.out()?.file, old)
    }

    fn out(&mut self) -> io::Result<&mut DiskWriter> {
        self.out.as_mut().ok_or_else(|| io::Error::other("the file is closed already"))
    }

    /// Waits until all that was written is on the disk.
    pub fn sync(&mut self) -> io::Result<()> {
        let Some(out) = self.out.as_mut().filter(|_| !self.is_synced) else { return Ok(()) };
        out.drain()?;
        if !matches!(self.name_state, NameState::Final) {
            out.file.sync_all()?;
        }
        self.is_synced = true;
        Ok(())
    }
}

impl Staging for Staged {
    fn restrict(&mut self, access: Access) -> io::Result<()> {
        match self.name_state {
            NameState::Final => Ok(()),
            _ => access.apply(&self.out()?.file),
        }
    }

    fn finish(&mut self, _context: &Context<'_>) -> io::Result<()> {
        self.sync()
    }

    /// An unnamed file would vanish with its handle, so it gets a hidden name first.
    fn close(&mut self) -> io::Result<()> {
        self.sync()?;
        if let (Some(out), NameState::Unnamed) = (self.out.take(), &self.name_state) {
            let link = |name: &Path| unnamed::link(&out.file, name);
            self.name_state =
                NameState::Hidden(hidden_name_builder().make_in(folder_of(&self.target), link)?.into_temp_path());
        }
        Ok(())
    }

    fn publish(&mut self) -> io::Result<()> {
        if self.publish_as_new(&self.target.clone())? {
            return Ok(());
        }
        // A link cannot replace a file, so an unnamed one takes a hidden name for the instant before the rename.
        self.close()?;
        if let NameState::Hidden(name) = mem::replace(&mut self.name_state, NameState::Final) {
            name.persist(&self.target)?;
        }
        sync_folder(folder_of(&self.target))
    }

    fn publish_as_new(&mut self, path: &Path) -> io::Result<bool> {
        self.sync()?;
        let named = match mem::replace(&mut self.name_state, NameState::Final) {
            NameState::Final => return Ok(true),
            // Some file systems cannot refuse a taken name, so look first whether it is taken.
            name_state if path.symlink_metadata().is_ok() => Err((ErrorKind::AlreadyExists.into(), name_state)),
            NameState::Unnamed => unnamed::link(&self.out()?.file, path).map_err(|error| (error, NameState::Unnamed)),
            NameState::Hidden(name) => {
                name.persist_noclobber(path).map_err(|lost| (lost.error, NameState::Hidden(lost.path)))
            }
        };
        match named {
            Ok(()) => sync_folder(folder_of(&self.target)).map(|()| true),
            Err((error, name_state)) => {
                self.name_state = name_state;
                if error.kind() == ErrorKind::AlreadyExists { Ok(false) } else { Err(error) }
            }
        }
    }
}

impl Write for Staged {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.is_synced = false;
        match self.name_state {
            NameState::Final => self.out()?.file.write(bytes),
            _ => self.out()?.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn hidden_name_builder() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(HIDDEN_PREFIX).suffix(HIDDEN_SUFFIX);
    builder
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Makes a new name survive a power cut, where the folder allows it: a drop box cannot be opened, some network
/// file systems cannot sync a folder, and Windows does neither.
fn sync_folder(folder: &Path) -> io::Result<()> {
    use ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        Err(error) if matches!(error.kind(), PermissionDenied | InvalidInput | Unsupported) => Ok(()),
        synced => synced,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a test in an empty folder with this system's way of staging, then with the portable way.
    fn both_ways(test: impl Fn(&Path, &dyn Fn(&Path, &[u8]) -> Staged)) {
        for way in [unnamed::create, |_: &Path| None] {
            test(tempfile::tempdir().unwrap().path(), &|path, bytes| {
                let mut staged = Staged::create_with(path, way).unwrap();
                staged.write_all(bytes).unwrap();
                staged
            });
        }
    }

    fn count(folder: &Path) -> usize {
        fs::read_dir(folder).unwrap().count()
    }

    #[test]
    fn only_publishing_changes_the_path() {
        both_ways(|root, stage| {
            let path = root.join("new/out");
            stage(&path, b"old").publish().unwrap();
            drop(stage(&path, b"aborted"));
            let large = vec![7; 9 << 20];
            let mut staged = stage(&path, &large);
            staged.write_all(b"small").unwrap();
            staged.sync().unwrap();
            assert_eq!(fs::read(&path).unwrap(), b"old");
            staged.publish().unwrap();
            assert!(fs::read(&path).unwrap() == [&large[..], b"small"].concat());
            assert_eq!(count(&root.join("new")), 1);
        });
    }

    #[test]
    fn a_taken_name_is_left_alone() {
        both_ways(|root, stage| {
            let mut staged = stage(&root.join("a"), b"new");
            fs::write(root.join("a"), "old").unwrap();
            assert!(!staged.publish_as_new(&root.join("a")).unwrap());
            assert!(staged.publish_as_new(&root.join("b")).unwrap());
            drop(staged);
            assert_eq!(["a", "b"].map(|name| fs::read_to_string(root.join(name)).unwrap()), ["old", "new"]);
            assert_eq!(count(root), 2);
        });
    }

    #[test]
    fn a_folder_is_refused() {
        let root = tempfile::tempdir().unwrap();
        for path in [root.path().to_owned(), root.path().join("missing/")] {
            assert_eq!(Staged::create(&path).err().unwrap().kind(), ErrorKind::IsADirectory);
        }
    }

    #[cfg(unix)]
    #[test]
    fn modes_and_links_are_kept() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        both_ways(|root, stage| {
            let mode = |name: &str| fs::metadata(root.join(name)).unwrap().permissions().mode() & 0o777;
            fs::write(root.join("plain"), "").unwrap();
            symlink("real", root.join("link")).unwrap();
            stage(&root.join("link"), b"first").publish().unwrap();
            assert_eq!(mode("real"), mode("plain"));
            fs::set_permissions(root.join("real"), fs::Permissions::from_mode(0o640)).unwrap();
            stage(&root.join("link"), b"second").publish().unwrap();
            assert_eq!((mode("real"), fs::read(root.join("real")).unwrap()), (0o640, b"second".to_vec()));
            assert!(root.join("link").is_symlink());
        });
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_fifo_and_an_open_stream_are_written_through() {
        use std::os::fd::AsRawFd;
        both_ways(|root, stage| {
            let fifo = root.join("fifo");
            rustix::fs::mkfifoat(rustix::fs::CWD, &fifo, 0o600.into()).unwrap();
            std::thread::scope(|scope| {
                let reader = scope.spawn(|| fs::read(&fifo).unwrap());
                stage(&fifo, b"piped").publish().unwrap();
                assert_eq!(reader.join().unwrap(), b"piped");
            });
            let mut log = File::create(root.join("log")).unwrap();
            log.write_all(b"earlier ").unwrap();
            stage(Path::new(&format!("/dev/fd/{}", log.as_raw_fd())), b"later").publish().unwrap();
            assert_eq!(fs::read(root.join("log")).unwrap(), b"earlier later");
        });
    }
}
