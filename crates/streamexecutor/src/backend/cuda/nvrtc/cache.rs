//! Compiled kernels on disk. Whatever goes wrong here costs a recompile and nothing else.
//!
//! A file holds a checksum, the length of the key, the key and the value. It is named for a hash of
//! the key, and the whole key is compared, so a collision is only a miss.

use std::collections::BinaryHeap;
use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, fs, io, process};

/// The first store of a process removes the oldest files beyond this size.
const LIMIT_BYTES: u64 = 256 << 20;
const EXTENSION: &str = "cuda-kernel";

pub(super) struct Cache {
    folder: PathBuf,
    pruned: Once,
}

impl Cache {
    /// The user's cache, unless it is turned off or there is no home folder.
    pub(super) fn from_env() -> Option<Self> {
        let folder = match env::var_os("STREAMEXECUTOR_CACHE_DIR") {
            Some(folder) if folder.is_empty() => return None,
            Some(folder) => folder.into(),
            None => env::var_os(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" })
                .map(PathBuf::from)
                .filter(|base| base.is_absolute())
                .or_else(|| Some(env::home_dir()?.join(".cache")))?
                .join("streamexecutor"),
        };
        Some(Self { folder, pruned: Once::new() })
    }

    pub(super) fn get(&self, key: &[u8]) -> Option<Vec<u8>> {
        let file = fs::read(self.path(key)).ok()?;
        let (checksum, body) = file.split_first_chunk()?;
        let value = body.strip_prefix(&header(key)[..])?;
        (u64::from_le_bytes(*checksum) == hash(body)).then(|| value.to_vec())
    }

    pub(super) fn put(&self, key: &[u8], value: &[u8]) -> io::Result<()> {
        static WRITES: AtomicU64 = AtomicU64::new(0);

        fs::create_dir_all(&self.folder)?;
        self.pruned.call_once(|| drop(self.prune(LIMIT_BYTES)));
        let body = [&header(key), value].concat();
        let path = self.path(key);
        // Renaming lets other processes see the old file or the new one, never a part.
        let write = WRITES.fetch_add(1, Ordering::Relaxed);
        let draft = path.with_extension(format!("{}-{write}.{EXTENSION}", process::id()));
        fs::write(&draft, [&hash(&body).to_le_bytes()[..], &body].concat())
            .and_then(|()| fs::rename(&draft, path))
            .inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    fn path(&self, key: &[u8]) -> PathBuf {
        self.folder.join(format!("{:016x}.{EXTENSION}", hash(key)))
    }

    fn prune(&self, limit_bytes: u64) -> io::Result<()> {
        let mut files = BinaryHeap::new();
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == EXTENSION) {
                let metadata = path.metadata()?;
                files.push((metadata.modified()?, metadata.len(), path));
            }
        }
        let mut total = 0;
        while let Some((_, len, path)) = files.pop() {
            total += len;
            if total > limit_bytes {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

fn header(key: &[u8]) -> Vec<u8> {
    [&(key.len() as u64).to_le_bytes(), key].concat()
}

/// Another release of Rust may hash differently, which is a miss.
fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::{Duration, SystemTime};

    fn cache(folder: &tempfile::TempDir) -> Cache {
        Cache { folder: folder.path().join("nested"), pruned: Once::new() }
    }

    #[test]
    fn any_changed_or_missing_byte_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache(&folder);
        cache.put(b"key", b"value").unwrap();
        assert_eq!(cache.get(b"key").unwrap(), b"value");
        let good = fs::read(cache.path(b"key")).unwrap();
        for at in 0..good.len() {
            let mut flipped = good.clone();
            flipped[at] ^= 1;
            for bad in [&flipped, &good[..at]] {
                fs::write(cache.path(b"key"), bad).unwrap();
                assert_eq!(cache.get(b"key"), None, "byte {at}");
            }
        }
    }

    #[test]
    fn another_keys_file_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache(&folder);
        cache.put(b"key", b"s and more").unwrap();
        fs::rename(cache.path(b"key"), cache.path(b"keys")).unwrap();
        assert_eq!(cache.get(b"keys"), None);
    }

    #[test]
    fn pruning_removes_the_oldest_kernels_and_no_other_file() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache(&folder);
        cache.put(b"old", &[1; 100]).unwrap();
        cache.put(b"new", &[2; 100]).unwrap();
        let old = fs::File::options().write(true).open(cache.path(b"old")).unwrap();
        old.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
        fs::write(cache.folder.join("notes.txt"), [0; 1000]).unwrap();
        cache.prune(200).unwrap();
        assert_eq!(cache.get(b"old"), None);
        assert_eq!(cache.get(b"new").unwrap(), [2; 100]);
        assert!(cache.folder.join("notes.txt").exists());
    }
}
