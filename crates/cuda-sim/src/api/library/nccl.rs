//! NCCL's communicators, in the mode in which no call blocks, and their calls.

use std::ffi::{CStr, c_char};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, fs, mem, process};

use super::reduce::{Element, Operation};
use super::{memory, queue, rule};
use crate::api::Out;
use crate::driver::clique::{Clique, Combine, Member, Phase, Transfer};
use crate::driver::context::{thread_id, top};
use crate::driver::{Driver, Handle, new_handle};
use crate::memory::Span;
use crate::status::{Result, Status};

const SYSTEM_ERROR: Status = Status(2);
pub(super) const INVALID_ARGUMENT: Status = Status(4);
const INVALID_USAGE: Status = Status(5);
const IN_PROGRESS: Status = Status(7);

#[repr(C)]
pub struct UniqueId([u8; 128]);

/// The start of an `ncclConfig_t`.
#[repr(C)]
pub struct Config {
    size: usize,
    magic: u32,
    version: u32,
    blocking: i32,
}

/// A communicator that the calling thread may use.
fn member(driver: &mut Driver, comm: Handle) -> Result<&mut Member> {
    let dead = || INVALID_ARGUMENT.violation("the communicator is not live");
    let member = driver.members.get_mut(&comm).ok_or_else(dead)?;
    rule(member.context == top(), INVALID_USAGE, "another context is current")?;
    Ok(member)
}

fn ready(driver: &mut Driver, comm: Handle) -> Result<&mut Member> {
    let member = member(driver, comm)?;
    rule(matches!(member.phase, Phase::Ready), INVALID_USAGE, "the communicator is not ready")?;
    Ok(member)
}

/// This rank, and how many there are.
fn place(driver: &mut Driver, comm: Handle) -> Result<(usize, usize)> {
    ready(driver, comm).map(|member| (member.clique.rank, member.clique.size))
}

fn rank_of(rank: i32, size: usize) -> Result<usize> {
    rule((0..size as i32).contains(&rank), INVALID_ARGUMENT, "there is no such rank")?;
    Ok(rank as usize)
}

fn elements(address: u64, count: usize, element: Element) -> Result<Span> {
    memory(address, count.saturating_mul(element.size()), element.size(), INVALID_ARGUMENT)
}

/// Adds a call to the thread's group, or starts it.
fn submit(driver: &mut Driver, comm: Handle, transfer: Transfer) -> Result {
    let stream = driver.resolve_stream(transfer.stream)?;
    let is_own = driver.streams[&stream].context == top();
    rule(is_own, INVALID_USAGE, "the stream is of another context")?;
    match driver.groups.get_mut(&thread_id()) {
        Some(group) => group.calls.push((comm, transfer)),
        None => return start(driver, comm, vec![transfer]),
    }
    Ok(())
}

fn start(driver: &mut Driver, comm: Handle, transfers: Vec<Transfer>) -> Result {
    ready(driver, comm)?.phase = Phase::Queueing(transfers, 2);
    Err(IN_PROGRESS.into())
}

/// Every rank sends its input to every rank. `in_place` is how far the input may be past the output.
fn collective(
    driver: &mut Driver,
    (comm, stream): (Handle, Handle),
    description: String,
    (input, output, in_place): (Option<Span>, Span, isize),
    combine: Combine,
) -> Result {
    let is_allowed = |input: &Span| {
        !input.overlaps(&output)
            || input.address().wrapping_sub(output.address()) as isize == in_place
    };
    rule(input.iter().all(is_allowed), INVALID_ARGUMENT, "the buffers overlap, and not in place")?;
    let (rank, size) = place(driver, comm)?;
    let member = ready(driver, comm)?;
    let sent = (0..size).map(|to| member.letter("all", rank, to, "sent")).collect();
    let received = (0..size).map(|from| member.letter("all", from, rank, "received")).collect();
    let output = Some(output);
    submit(driver, comm, Transfer { stream, description, input, output, sent, received, combine })
}

/// Half of a send and its receive.
fn half(stream: Handle, count: usize, element: Element) -> Transfer {
    let (description, combine) = (format!("{count} of {element:?}"), Box::new(concatenate));
    Transfer {
        stream,
        description,
        input: None,
        output: None,
        sent: vec![],
        received: vec![],
        combine,
    }
}

fn concatenate(parts: Vec<Vec<u8>>) -> Vec<u8> {
    parts.concat()
}

/// Takes a communicator as far as it can go, and says whether it is still busy.
fn advance(driver: &mut Driver, comm: Handle) -> Result<bool> {
    let member = member(driver, comm)?;
    let clique = member.clique.clone();
    match &mut member.phase {
        Phase::Joining if clique.all_have_reached("joined") => member.phase = Phase::Ready,
        Phase::Finalizing if clique.all_have_reached("closing") => member.phase = Phase::Finalized,
        Phase::Queueing(transfers, 0) => {
            let transfers = mem::take(transfers);
            member.phase = Phase::Ready;
            let spans = transfers.iter().flat_map(|it| it.input.iter().chain(&it.output));
            let (spans, stream) = (spans.cloned().collect(), transfers[0].stream);
            queue(driver, (stream, INVALID_USAGE), spans, move || {
                if let Err(what) = clique.run(&transfers) {
                    Driver::lock().record("NCCL's work", INVALID_USAGE.violation(what));
                }
            })?;
        }
        Phase::Queueing(_, polls) => {
            *polls -= 1;
            return Ok(true);
        }
        Phase::Joining | Phase::Finalizing => return Ok(true),
        Phase::Ready | Phase::Finalized => {}
    }
    Ok(false)
}

#[unsafe(no_mangle)]
extern "C" fn ncclGetLastError(_comm: Handle) -> *const c_char {
    c"the double keeps no details".as_ptr()
}

driver_functions! {
    [Nothing] fn ncclGetVersion(_, version: Out<i32>) {
        version.set(21_800)
    }

    [Init] fn ncclGetUniqueId(_, id: Out<UniqueId>) {
        let (name, mut bytes) = (format!("cuda-sim-{}-{:x}", process::id(), new_handle()), [0; 128]);
        fs::create_dir(env::temp_dir().join(&name)).map_err(|_| SYSTEM_ERROR)?;
        bytes[..name.len()].copy_from_slice(name.as_bytes());
        id.set(UniqueId(bytes))
    }

    [Context] fn ncclCommInitRankConfig(
        driver, comm: Out<Handle>, size: i32, id: UniqueId, rank: i32, config: Option<&Config>,
    ) {
        let is_valid = |it: &Config| it.size >= 20 && it.magic == 0xcafe_beef && it.version >= 21_400;
        rule(config.is_none_or(is_valid), INVALID_ARGUMENT, "the settings were not initialised")?;
        rule(config.is_some_and(|it| it.blocking == 0), INVALID_USAGE, "the double does not block")?;
        let name = CStr::from_bytes_until_nul(&id.0).unwrap_or_default().to_string_lossy();
        let folder = env::temp_dir().join(&*name);
        rule(name.starts_with("cuda-sim-") && folder.is_dir(), INVALID_ARGUMENT, "it is no id")?;
        let (context, size) = (driver.active(top())?, size.max(0) as usize);
        rule(context.is_primary, INVALID_USAGE, "NCCL works in primary contexts")?;
        let clique = Clique { folder, rank: rank_of(rank, size)?, size, is_aborted: false.into() };
        let device = context.device;
        rule(clique.claim(&format!("gpu-{device}")), INVALID_USAGE, "two ranks have one GPU")?;
        rule(clique.reach("joined"), INVALID_USAGE, "the rank is taken")?;
        let (clique, phase, counts) = (Arc::new(clique), Phase::Joining, Default::default());
        comm.set(driver.members.add(Member { context: top(), clique, phase, counts }))?;
        Err(IN_PROGRESS.into())
    }

    [Context] fn ncclCommGetAsyncError(driver, comm: Handle, state: Out<Status>) {
        state.set(if advance(driver, comm)? { IN_PROGRESS } else { Status::SUCCESS })
    }

    [Context] fn ncclCommFinalize(driver, comm: Handle) {
        let member = ready(driver, comm)?;
        member.clique.reach("closing");
        member.phase = Phase::Finalizing;
        Err(IN_PROGRESS.into())
    }

    [ContextToRelease] fn ncclCommDestroy(driver, comm: Handle) {
        let Member { phase, clique, .. } = member(driver, comm)?;
        rule(matches!(phase, Phase::Finalized), INVALID_USAGE, "it is not finalized")?;
        rule(Arc::strong_count(clique) == 1, INVALID_USAGE, "it has work queued")?;
        driver.members.destroy(comm).map(|member| member.clique.leave())
    }

    [ContextToRelease] fn ncclCommAbort(driver, comm: Handle) {
        member(driver, comm)?.clique.is_aborted.store(true, Relaxed);
        driver.members.destroy(comm).map(|member| member.clique.leave())
    }

    [Init] fn ncclGroupStart(driver) {
        driver.groups.entry(thread_id()).or_default().depth += 1;
        Ok(())
    }

    [InitToRelease] fn ncclGroupEnd(driver) {
        let unopened = || INVALID_USAGE.violation("this thread has no group");
        let mut group = driver.groups.remove(&thread_id()).ok_or_else(unopened)?;
        group.depth -= 1;
        if group.depth > 0 {
            driver.groups.insert(thread_id(), group);
            return Ok(());
        }
        let Some((comm, stream)) = group.calls.first().map(|it| (it.0, it.1.stream)) else {
            return Ok(());
        };
        let is_simple = group.calls.iter().all(|it| (it.0, it.1.stream) == (comm, stream));
        rule(is_simple, INVALID_USAGE, "the double's groups have one communicator and one stream")?;
        start(driver, comm, group.calls.into_iter().map(|it| it.1).collect())
    }

    [Context] fn ncclAllReduce(
        driver, from: u64, to: u64, count: usize, kind: i32, op: i32, comm: Handle, stream: Handle,
    ) {
        let (element, op) = (Element::of(kind)?, Operation::of(op)?);
        let ends = (Some(elements(from, count, element)?), elements(to, count, element)?, 0);
        let description = format!("all-reduce {op:?} of {count} of {element:?}");
        collective(driver, (comm, stream), description, ends, Box::new(move |all| element.reduce(op, all)))
    }

    [Context] fn ncclReduceScatter(
        driver, from: u64, to: u64, count: usize, kind: i32, op: i32, comm: Handle, stream: Handle,
    ) {
        let (element, op, (rank, size)) = (Element::of(kind)?, Operation::of(op)?, place(driver, comm)?);
        let (input, output) = (elements(from, count * size, element)?, elements(to, count, element)?);
        let own = rank * output.range.len()..(rank + 1) * output.range.len();
        let description = format!("reduce-scatter {op:?} of {count} of {element:?}");
        let ends = (Some(input), output, -(own.start as isize));
        let combine = Box::new(move |all| element.reduce(op, all)[own.clone()].to_vec());
        collective(driver, (comm, stream), description, ends, combine)
    }

    [Context] fn ncclAllGather(
        driver, from: u64, to: u64, count: usize, kind: i32, comm: Handle, stream: Handle,
    ) {
        let (element, (rank, size)) = (Element::of(kind)?, place(driver, comm)?);
        let (input, output) = (elements(from, count, element)?, elements(to, count * size, element)?);
        let ends = (Some(input), output, (rank * count * element.size()) as isize);
        let description = format!("all-gather of {count} of {element:?}");
        collective(driver, (comm, stream), description, ends, Box::new(concatenate))
    }

    [Context] fn ncclBroadcast(
        driver, from: u64, to: u64, count: usize, kind: i32, root: i32, comm: Handle, stream: Handle,
    ) {
        let (element, (rank, size)) = (Element::of(kind)?, place(driver, comm)?);
        let input = (rank == rank_of(root, size)?).then(|| elements(from, count, element));
        let ends = (input.transpose()?, elements(to, count, element)?, 0);
        let description = format!("broadcast from {root} of {count} of {element:?}");
        collective(driver, (comm, stream), description, ends, Box::new(concatenate))
    }

    [Context] fn ncclSend(
        driver, from: u64, count: usize, kind: i32, peer: i32, comm: Handle, stream: Handle,
    ) {
        let (element, (rank, size)) = (Element::of(kind)?, place(driver, comm)?);
        let input = Some(elements(from, count, element)?);
        let sent = vec![ready(driver, comm)?.letter("pair", rank, rank_of(peer, size)?, "sent")];
        submit(driver, comm, Transfer { input, sent, ..half(stream, count, element) })
    }

    [Context] fn ncclRecv(
        driver, to: u64, count: usize, kind: i32, peer: i32, comm: Handle, stream: Handle,
    ) {
        let (element, (rank, size)) = (Element::of(kind)?, place(driver, comm)?);
        let output = Some(elements(to, count, element)?);
        let received = vec![ready(driver, comm)?.letter("pair", rank_of(peer, size)?, rank, "received")];
        submit(driver, comm, Transfer { output, received, ..half(stream, count, element) })
    }
}
