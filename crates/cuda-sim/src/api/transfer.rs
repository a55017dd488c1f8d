//! Copies and fills.

use std::sync::Arc;

use crate::driver::context::top;
use crate::driver::stream::LEGACY;
use crate::driver::work::{Fill, Work};
use crate::driver::{Driver, Handle};
use crate::memory::{Allocation, Kind, Span, address_space};
use crate::status::{Result, Status, require};
use End::{Device, Host, Unified};

/// One end of a copy, by what the call says it is.
#[derive(Clone, Copy)]
pub enum End {
    Host(u64),
    Device(u64),
    /// Whichever the address turns out to be.
    Unified(u64),
}

/// A range of device, pinned or registered memory.
pub fn mapped(address: u64, len: usize) -> Result<Span> {
    let span = address_space().find(address).filter(|span| len <= span.range.len());
    let outside = || format!("{len} bytes at {address:#x} are not inside a live allocation");
    span.map(|span| span.part(0, len)).ok_or_else(|| Status::INVALID_VALUE.violation(outside()))
}

impl End {
    /// # Safety
    /// If it is unregistered host memory, that must be valid for `len` bytes while the span is used.
    pub unsafe fn span(self, len: usize) -> Result<Span> {
        let (Self::Host(address) | Self::Device(address) | Self::Unified(address)) = self;
        // No host address has any of the top bits that ours have.
        let could_be_host = address != 0 && address >> 62 == 0;
        require(could_be_host || !matches!(self, Self::Host(_)), "the host pointer is not one")?;
        let is_pageable = could_be_host && address_space().find(address).is_none();
        if !is_pageable || matches!(self, Self::Device(_)) {
            return mapped(address, len);
        }
        // SAFETY: by this function's contract.
        let memory = unsafe { Allocation::borrowed(Kind::Pageable, 0, address as *mut u8, len) };
        Ok(Span::whole(Arc::new(memory)))
    }
}

/// The two spans of a copy of at least one byte.
///
/// # Safety
/// As for `End::span`.
unsafe fn spans(to: End, from: End, len: usize) -> Result<(Span, Span)> {
    // SAFETY: by this function's contract.
    let (to, from) = unsafe { (to.span(len)?, from.span(len)?) };
    require(!to.overlaps(&from), "the source and the destination overlap")?;
    Ok((to, from))
}

/// Copies on `stream`, or with `None` as the synchronous calls do. It blocks only where NVIDIA's
/// notes on synchronisation behaviour say that it will, or where memory would be used after return.
fn copy(driver: &mut Driver, to: End, from: End, len: usize, stream: Option<Handle>) -> Result {
    let handle = driver.resolve_stream(stream.unwrap_or(LEGACY))?;
    if stream.is_none() {
        driver.check_safe_beside_captures()?;
    }
    if len == 0 {
        return Ok(());
    }
    // SAFETY: the ends come from a C caller, who vouches for them during the call. A pageable
    // source is staged, a pageable destination is waited for, and a capture refuses both.
    let (to, mut from) = unsafe { spans(to, from, len)? };
    if driver.streams.live(handle)?.capture.is_some() {
        return driver.submit(handle, Work::Copy { to, from });
    }
    let (target, source) = (to.allocation.kind, from.allocation.kind);
    let is_pinned = |kind: Kind| !kind.on_device() && kind != Kind::Pageable;
    let blocks = target == Kind::Pageable
        || (!target.on_device() && !source.on_device())
        || (stream.is_none() && (is_pinned(target) || is_pinned(source)));
    if source == Kind::Pageable && !blocks {
        if stream.is_none() {
            let earlier = driver.enqueue(handle, None, Work::Marker(None))?;
            driver.wait(earlier);
        }
        let staging = Allocation::new(Kind::Pageable, 0, len).ok_or(Status::OUT_OF_MEMORY)?;
        let staged = Span::whole(Arc::new(staging));
        driver.unlocked(|| staged.copy_from(&from));
        from = staged;
    }
    let context = driver.streams.live(handle)?.context;
    let done = driver.enqueue(handle, None, Work::Copy { to, from })?;
    if blocks {
        driver.wait(done);
    }
    driver.check_health(context)
}

fn copy_peer(
    driver: &mut Driver,
    ends: [(u64, Handle); 2],
    len: usize,
    stream: Option<Handle>,
) -> Result {
    for (address, context) in ends {
        driver.check_health(context)?;
        let is_owner = len == 0 || mapped(address, len)?.allocation.context == context;
        require(is_owner, "the memory is not of the context given for it")?;
    }
    copy(driver, End::Device(ends[0].0), End::Device(ends[1].0), len, stream)
}

/// A fill of `[width, rows]` elements of `size` bytes, with rows `pitch` bytes apart.
pub fn fill_work(
    address: u64,
    pitch: usize,
    value: u32,
    size: usize,
    extent: [usize; 2],
) -> Result<Work> {
    let [width, rows] = extent;
    if width == 0 || rows == 0 {
        return Ok(Work::Marker(None));
    }
    let (width, pitch) = (width.saturating_mul(size), if rows == 1 { 0 } else { pitch });
    let pattern = match size {
        1 => (value & 0xFF) * 0x0101_0101,
        2 => (value & 0xFFFF) * 0x0001_0001,
        4 => value,
        _ => return Err(Status::INVALID_VALUE.violation("the element size is not 1, 2 or 4")),
    };
    require((address as usize | pitch).is_multiple_of(size), "the address or pitch is misaligned")?;
    require(
        rows == 1 || (width..=i32::MAX as usize).contains(&pitch),
        "the pitch is out of range",
    )?;
    let span = mapped(address, pitch.saturating_mul(rows - 1).saturating_add(width))?;
    let is_foreign = span.allocation.kind.on_device() && span.allocation.context != top();
    require(!is_foreign, "the memory is of another context")?;
    Ok(Work::Fill(Fill { span, pattern, width, pitch, rows }))
}

fn fill<T: Into<u32>>(
    driver: &mut Driver,
    (address, pitch): (u64, usize),
    value: T,
    extent: [usize; 2],
    stream: Option<Handle>,
) -> Result {
    let handle = driver.resolve_stream(stream.unwrap_or(LEGACY))?;
    let work = fill_work(address, pitch, value.into(), size_of::<T>(), extent)?;
    // The synchronous forms wait only when they write host memory.
    let blocks = stream.is_none() && work.allocations().any(|memory| !memory.kind.on_device());
    driver.submit(handle, work)?;
    if blocks {
        let done = driver.tail(handle);
        driver.wait(done);
    }
    driver.check_health(top())
}

driver_functions! {
    [Context] fn cuMemcpy(driver, to: u64, from: u64, len: usize) {
        copy(driver, Unified(to), Unified(from), len, None)
    }

    [Context] fn cuMemcpyAsync(driver, to: u64, from: u64, len: usize, stream: Handle) {
        copy(driver, Unified(to), Unified(from), len, Some(stream))
    }

    [Context] fn cuMemcpyHtoD_v2(driver, to: u64, from: u64, len: usize) {
        copy(driver, Device(to), Host(from), len, None)
    }

    [Context] fn cuMemcpyHtoDAsync_v2(driver, to: u64, from: u64, len: usize, stream: Handle) {
        copy(driver, Device(to), Host(from), len, Some(stream))
    }

    [Context] fn cuMemcpyDtoH_v2(driver, to: u64, from: u64, len: usize) {
        copy(driver, Host(to), Device(from), len, None)
    }

    [Context] fn cuMemcpyDtoHAsync_v2(driver, to: u64, from: u64, len: usize, stream: Handle) {
        copy(driver, Host(to), Device(from), len, Some(stream))
    }

    [Context] fn cuMemcpyDtoD_v2(driver, to: u64, from: u64, len: usize) {
        copy(driver, Device(to), Device(from), len, None)
    }

    [Context] fn cuMemcpyDtoDAsync_v2(driver, to: u64, from: u64, len: usize, stream: Handle) {
        copy(driver, Device(to), Device(from), len, Some(stream))
    }

    [Context] fn cuMemcpyPeer(driver, to: u64, target: Handle, from: u64, source: Handle, len: usize) {
        copy_peer(driver, [(to, target), (from, source)], len, None)
    }

    [Context] fn cuMemcpyPeerAsync(
        driver, to: u64, target: Handle, from: u64, source: Handle, len: usize, stream: Handle,
    ) {
        copy_peer(driver, [(to, target), (from, source)], len, Some(stream))
    }

    [Context] fn cuMemsetD8_v2(driver, to: u64, value: u8, count: usize) {
        fill(driver, (to, 0), value, [count, 1], None)
    }

    [Context] fn cuMemsetD8Async(driver, to: u64, value: u8, count: usize, stream: Handle) {
        fill(driver, (to, 0), value, [count, 1], Some(stream))
    }

    [Context] fn cuMemsetD2D8_v2(
        driver, to: u64, pitch: usize, value: u8, width: usize, rows: usize,
    ) {
        fill(driver, (to, pitch), value, [width, rows], None)
    }

    [Context] fn cuMemsetD2D8Async(
        driver, to: u64, pitch: usize, value: u8, width: usize, rows: usize, stream: Handle,
    ) {
        fill(driver, (to, pitch), value, [width, rows], Some(stream))
    }

    [Context] fn cuMemsetD16_v2(driver, to: u64, value: u16, count: usize) {
        fill(driver, (to, 0), value, [count, 1], None)
    }

    [Context] fn cuMemsetD16Async(driver, to: u64, value: u16, count: usize, stream: Handle) {
        fill(driver, (to, 0), value, [count, 1], Some(stream))
    }

    [Context] fn cuMemsetD2D16_v2(
        driver, to: u64, pitch: usize, value: u16, width: usize, rows: usize,
    ) {
        fill(driver, (to, pitch), value, [width, rows], None)
    }

    [Context] fn cuMemsetD2D16Async(
        driver, to: u64, pitch: usize, value: u16, width: usize, rows: usize, stream: Handle,
    ) {
        fill(driver, (to, pitch), value, [width, rows], Some(stream))
    }

    [Context] fn cuMemsetD32_v2(driver, to: u64, value: u32, count: usize) {
        fill(driver, (to, 0), value, [count, 1], None)
    }

    [Context] fn cuMemsetD32Async(driver, to: u64, value: u32, count: usize, stream: Handle) {
        fill(driver, (to, 0), value, [count, 1], Some(stream))
    }

    [Context] fn cuMemsetD2D32_v2(
        driver, to: u64, pitch: usize, value: u32, width: usize, rows: usize,
    ) {
        fill(driver, (to, pitch), value, [width, rows], None)
    }

    [Context] fn cuMemsetD2D32Async(
        driver, to: u64, pitch: usize, value: u32, width: usize, rows: usize, stream: Handle,
    ) {
        fill(driver, (to, pitch), value, [width, rows], Some(stream))
    }
}
