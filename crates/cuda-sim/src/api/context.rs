//! Primary and created contexts, the context stack and peer access.

use super::Out;
use super::stream::PRIORITIES;
use crate::driver::context::{CALLER, Context, top};
use crate::driver::{Driver, Handle};
use crate::status::{Result, Status, require};

/// `CU_CTX_FLAGS_MASK`.
const FLAGS: u32 = 0xFF;

/// Waits for every stream of the current context.
pub fn synchronize(driver: &mut Driver) -> Result {
    let own = driver.streams.iter().filter(|(_, stream)| stream.context == top());
    let tails: Vec<_> = own.map(|(stream, _)| driver.tail(*stream)).collect();
    tails.iter().try_for_each(|tail| driver.forbid_capture(tail.stream))?;
    // The newest stream first: the order in which work was submitted is not promised.
    tails.into_iter().rev().for_each(|tail| driver.wait(tail));
    driver.check_health(top())
}

driver_functions! {
    [Init] fn cuDevicePrimaryCtxRetain(driver, out: Out<Handle>, device: i32) {
        out.set_with(|| {
            let (handle, context) = driver.primary(device)?;
            (context.retains, context.is_active) = (context.retains + 1, true);
            Ok(handle)
        })
    }

    [InitToRelease] fn cuDevicePrimaryCtxRelease_v2(driver, device: i32) {
        let (handle, context) = driver.primary(device)?;
        let unretained = || Status::INVALID_CONTEXT.violation("the context is not retained");
        context.retains = context.retains.checked_sub(1).ok_or_else(unretained)?;
        if context.retains == 0 {
            driver.retire_context(handle);
        }
        Ok(())
    }

    [Init] fn cuDevicePrimaryCtxReset_v2(driver, device: i32) {
        let (handle, _) = driver.primary(device)?;
        driver.clear_context(handle);
        Ok(())
    }

    [Init] fn cuDevicePrimaryCtxSetFlags_v2(driver, device: i32, flags: u32) {
        require(flags & !FLAGS == 0, "unknown flags")?;
        driver.primary(device)?.1.flags = flags;
        Ok(())
    }

    [Init] fn cuDevicePrimaryCtxGetState(driver, device: i32, flags: Out<u32>, active: Out<i32>) {
        let (_, context) = driver.primary(device)?;
        flags.set(context.flags)?;
        active.set(context.is_active.into())
    }

    [Init] fn cuCtxCreate_v2(driver, out: Out<Handle>, flags: u32, device: i32) {
        driver.check_device(device)?;
        require(flags & !FLAGS == 0, "unknown flags")?;
        out.set_with(|| {
            let context = Context { device, flags, retains: 1, is_active: true, ..Context::default() };
            let handle = driver.contexts.add(context);
            driver.push_context(handle);
            Ok(handle)
        })
    }

    [InitToRelease] fn cuCtxDestroy_v2(driver, context: Handle) {
        if driver.active(context)?.is_primary {
            return Err(Status::INVALID_CONTEXT.violation("a primary context is only released"));
        }
        driver.retire_context(context);
        driver.contexts.live_mut(context)?.retains = 0;
        if top() == context {
            driver.pop_context();
        }
        Ok(())
    }

    [Init] fn cuCtxGetCurrent(_, context: Out<Handle>) {
        context.set(top())
    }

    [Init] fn cuCtxSetCurrent(driver, context: Handle) {
        if context == 0 {
            driver.pop_context();
        } else {
            driver.active(context)?;
            CALLER.with(|caller| caller.context.set(context));
        }
        Ok(())
    }

    [Init] fn cuCtxPushCurrent_v2(driver, context: Handle) {
        driver.active(context)?;
        driver.push_context(context);
        Ok(())
    }

    [InitToRelease] fn cuCtxPopCurrent_v2(driver, popped: Out<Handle>) {
        if top() == 0 {
            return Err(Status::INVALID_CONTEXT.violation("no context is current"));
        }
        popped.set_if_wanted(driver.pop_context());
        Ok(())
    }

    [Init] fn cuCtxGetDevice(driver, device: Out<i32>) {
        device.set(driver.active(top())?.device)
    }

    [Context] fn cuCtxGetFlags(driver, flags: Out<u32>) {
        flags.set(driver.active(top())?.flags)
    }

    [Context] fn cuCtxSetFlags(driver, flags: u32) {
        require(flags & !FLAGS == 0, "unknown flags")?;
        driver.contexts.live_mut(top())?.flags = flags;
        Ok(())
    }

    [Context] fn cuCtxGetStreamPriorityRange(_, least: Out<i32>, greatest: Out<i32>) {
        least.set_if_wanted(*PRIORITIES.end());
        greatest.set_if_wanted(*PRIORITIES.start());
        Ok(())
    }

    [Context] fn cuCtxSynchronize(driver) {
        synchronize(driver)
    }

    [Context] fn cuCtxEnablePeerAccess(driver, peer: Handle, flags: u32) {
        require(flags == 0, "the flags must be 0")?;
        let peer_device = driver.active(peer)?.device;
        let context = driver.contexts.live_mut(top())?;
        if peer == top() {
            Err(Status::INVALID_CONTEXT.violation("a context is not its own peer"))
        } else if peer_device == context.device {
            Err(Status::PEER_ACCESS_UNSUPPORTED.into())
        } else if context.peers.contains(&peer) {
            Err(Status::PEER_ACCESS_ALREADY_ENABLED.into())
        } else {
            context.peers.push(peer);
            Ok(())
        }
    }

    [Context] fn cuCtxDisablePeerAccess(driver, peer: Handle) {
        let peers = &mut driver.contexts.live_mut(top())?.peers;
        let index = peers.iter().position(|enabled| *enabled == peer);
        peers.remove(index.ok_or(Status::PEER_ACCESS_NOT_ENABLED)?);
        Ok(())
    }
}
