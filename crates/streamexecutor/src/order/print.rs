//! Gives each launch of a kernel that prints a [log], and writes that out when it has finished.

use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

use super::scribe::{Scribe, Text};
use super::{Loaded, Packed};
use crate::Result;
use crate::backend::ir::{SiteKind, log};
use crate::backend::{self, Arg, Command, Launch, Pinned, Place, Region};
use crate::sync::{catch_panic, lock};

const LOG_BYTES: usize = log::LEN * size_of::<u32>();

/// With more logs unread, a launch waits for the oldest. More take more memory.
const MAX_UNREAD: usize = 8;

/// The logs of a rail that has been given a kernel that prints.
pub struct Printer {
    logs: Mutex<Logs>,
    scribe: Scribe,
}

#[derive(Default)]
struct Logs {
    /// Launches take turns at it, each followed by a copy to the host.
    on_device: Option<Box<dyn backend::Memory>>,
    unread: VecDeque<Unread>,
    spare: Vec<HostLog>,
}

struct Unread {
    seq: u64,
    kernel: Arc<Loaded>,
    copy: HostLog,
    copied: Box<dyn backend::Event>,
}

/// [`log::LEN`] elements, page-locked where the platform can do that.
enum HostLog {
    Pinned(Box<dyn Pinned>),
    Pageable(Vec<u32>),
}

impl HostLog {
    fn start(&mut self) -> NonNull<u32> {
        match self {
            HostLog::Pinned(pinned) => pinned.start().cast(),
            HostLog::Pageable(elements) => NonNull::from(&mut elements[..]).cast(),
        }
    }
}

impl Printer {
    /// It is to be called on the thread that launches.
    pub fn new() -> Result<Self> {
        Ok(Self { logs: Mutex::default(), scribe: Scribe::start()? })
    }

    /// Queues a launch with a log as its last argument.
    ///
    /// # Safety
    ///
    /// As for [`backend::Stream::submit`], once the launch has that. The stream is of the device,
    /// is always the same, and finishes its work before this is dropped.
    #[cold]
    pub unsafe fn launch(
        &self,
        (device, stream): (&dyn backend::Device, &dyn backend::Stream),
        kernel: &Arc<Loaded>,
        launch: &Launch<'_>,
        (seq, tag): (u64, u32),
    ) -> Result<()> {
        let logs = &mut *lock(&self.logs);
        if logs.unread.len() == MAX_UNREAD {
            logs.write_oldest(&self.scribe);
        }
        let mut copy = match logs.spare.pop() {
            Some(spare) => spare,
            None => (device.alloc_host(LOG_BYTES)?)
                .map_or_else(|| HostLog::Pageable(vec![0; log::LEN]), HostLog::Pinned),
        };
        let memory = match &mut logs.on_device {
            Some(memory) => &**memory,
            none => &**none.insert(device.alloc(LOG_BYTES)?),
        };
        let region = Region { memory, byte_offset: 0, byte_len: LOG_BYTES };
        let mut args = Packed::from_slice(launch.args);
        args.push(Arg::Slice { region: Some(region), len: log::LEN, writable: true });
        let (from, to) = (Place::Device(region), Place::Host(copy.start().as_ptr().cast()));
        let commands = [
            Command::Fill { to: region, pattern: &[0] },
            Command::Launch(Launch { args: &args, ..*launch }),
            Command::Copy { from, to, byte_len: LOG_BYTES },
        ];
        let copied = stream.create_event(false)?;
        // SAFETY: the caller's contract. Only this stream uses the logs, which are kept until the
        // event is reached or, after an error, until the stream has drained.
        let queued = unsafe {
            (commands.iter().try_for_each(|command| stream.submit(command, tag)))
                .and_then(|()| stream.record(&*copied))
        };
        queued.inspect_err(|_| _ = stream.synchronize())?;
        logs.unread.push_back(Unread { seq, kernel: kernel.clone(), copy, copied });
        Ok(())
    }

    /// Writes out what the submissions up to `seq` have printed. They have finished.
    pub fn flush(&self, seq: u64) {
        let mut logs = lock(&self.logs);
        while logs.unread.front().is_some_and(|oldest| oldest.seq <= seq) {
            logs.write_oldest(&self.scribe);
        }
    }
}

impl Logs {
    fn write_oldest(&mut self, scribe: &Scribe) {
        let Some(Unread { kernel, mut copy, copied, .. }) = self.unread.pop_front() else { return };
        // Work that was lost is reported when it retires.
        if copied.synchronize().is_ok() {
            // SAFETY: the copy has filled it, and nothing else uses it.
            let log = unsafe { NonNull::slice_from_raw_parts(copy.start(), log::LEN).as_ref() };
            // A user's `Display` may panic.
            scribe.write(catch_panic(|| text_of(&kernel, log)).unwrap_or_default());
        }
        self.spare.push(copy);
    }
}

fn text_of(kernel: &Loaded, log: &[u32]) -> Text {
    let Some(sites) = &kernel.sites else { return Text::default() };
    let (mut records, mut output, mut errors) =
        (&log[log::RECORDS..], String::new(), String::new());
    while let [mark @ (1..), len, ..] = *records
        && let Some(numbers) = records.get(log::HEAD..len as usize)
    {
        let word = |[low, high]: &[u32; 2]| u64::from(*high) << 32 | u64::from(*low);
        let (site, words) =
            (mark as usize - 1, Vec::from_iter(numbers.as_chunks().0.iter().map(word)));
        let is_error = sites.get(site).is_some_and(|site| site.kind == SiteKind::PrintError);
        *(if is_error { &mut errors } else { &mut output }) += &sites.message(site, &words);
        records = &records[len as usize..];
    }
    if log[log::DROPPED] > 0 {
        errors += &format!(
            "kernel `{}`: {} prints were dropped; a launch can print {} KiB, and one call {} numbers\n",
            kernel.name,
            log[log::DROPPED],
            LOG_BYTES >> 10,
            log::MAX_NUMBERS
        );
    }
    Text { output, errors }
}
