//! Building, instantiating, updating and launching graphs.

use std::mem::discriminant;

use super::boxes::CopyParams;
use super::launch::{Request, make_cooperative};
use super::transfer::fill_work;
use super::{Out, array, null_pointer};
use crate::driver::graph::{Executable, Graph, check_node};
use crate::driver::work::{HostCall, HostFn, Work};
use crate::driver::{Driver, Handle};
use crate::status::{Result, Status, require};

/// `CUDA_MEMSET_NODE_PARAMS`.
#[repr(C)]
pub struct FillParams {
    to: u64,
    pitch: usize,
    value: u32,
    element_size: u32,
    extent: [usize; 2],
}

/// `CUDA_HOST_NODE_PARAMS`.
#[repr(C)]
pub struct HostParams {
    function: Option<HostFn>,
    data: usize,
}

/// `CUgraphExecUpdateResultInfo`.
#[repr(C)]
pub struct UpdateResult {
    result: u32,
    node: Handle,
    from_node: Handle,
}

/// The parameters of a kind of node. Only C callers make them, and vouch for their pointers.
trait Params {
    fn to_work(&self, driver: &Driver) -> Result<Work>;
}

impl Params for Request {
    fn to_work(&self, driver: &Driver) -> Result<Work> {
        // SAFETY: the caller of the driver function passed the kernel's arguments.
        unsafe { self.work(driver) }
    }
}

impl Params for CopyParams {
    fn to_work(&self, driver: &Driver) -> Result<Work> {
        // SAFETY: a graph refuses pageable memory before anything touches it.
        let copy = unsafe { self.local(driver) }?;
        copy.map(Work::CopyBox)
            .ok_or_else(|| Status::INVALID_VALUE.violation("a copy node is empty"))
    }
}

impl Params for FillParams {
    fn to_work(&self, _: &Driver) -> Result<Work> {
        require(!self.extent.contains(&0), "a memset node is empty")?;
        fill_work(self.to, self.pitch, self.value, self.element_size as usize, self.extent)
    }
}

impl Params for HostParams {
    fn to_work(&self, _: &Driver) -> Result<Work> {
        Ok(Work::Host(HostCall::Function(self.function.ok_or_else(null_pointer)?, self.data)))
    }
}

impl Params for () {
    fn to_work(&self, _: &Driver) -> Result<Work> {
        Ok(Work::Marker(None))
    }
}

/// An array of node handles, valid for the length that its C caller passes with it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Nodes(*const Handle);

impl Nodes {
    fn indices(self, count: usize, graph: &Graph) -> Result<Vec<usize>> {
        // SAFETY: by the type's contract.
        unsafe { array(self.0, count)? }.iter().map(|node| graph.index_of(*node)).collect()
    }
}

fn add_node(
    driver: &mut Driver,
    graph: Handle,
    (after, count): (Nodes, usize),
    params: Option<&impl Params>,
) -> Result<Handle> {
    let work = params.ok_or_else(null_pointer)?.to_work(driver)?;
    let graph = driver.graphs.live_mut(graph)?;
    let mut after = after.indices(count, graph)?;
    after.sort_unstable();
    require(after.windows(2).all(|pair| pair[0] != pair[1]), "a dependency is listed twice")?;
    graph.add(after, work)
}

/// Whether an executable's node may change from one to the other.
fn can_become(old: &Work, new: &Work) -> bool {
    let owners = |work: &Work| -> Vec<_> {
        let memory = work.allocations().map(|it| (it.context, it.kind.on_device()));
        let function =
            if let Work::Kernel(launch) = work { Some((launch.context, true)) } else { None };
        memory.chain(function).collect()
    };
    discriminant(old) == discriminant(new) && owners(old) == owners(new)
}

fn set_params(
    driver: &mut Driver,
    executable: Handle,
    node: Handle,
    params: Option<&impl Params>,
) -> Result {
    let work = params.ok_or_else(null_pointer)?.to_work(driver)?;
    check_node(&work)?;
    let graph = &mut driver.executables.live_mut(executable)?.graph;
    let index = graph.index_of(node)?;
    require(
        can_become(&graph.nodes[index].work, &work),
        "the node's kind or context would change",
    )?;
    graph.nodes[index].work = work;
    Ok(())
}

/// The `CUgraphExecUpdateResult` that stands in the way of an update, and the node it is about.
fn obstacle(old: &Graph, new: &Graph) -> Option<(u32, Handle)> {
    const TOPOLOGY_CHANGED: u32 = 2;
    const NODE_TYPE_CHANGED: u32 = 3;
    const PARAMETERS_CHANGED: u32 = 5;
    if old.nodes.len() != new.nodes.len() {
        return Some((TOPOLOGY_CHANGED, 0));
    }
    old.nodes.iter().zip(&new.nodes).find_map(|(old, new)| {
        let result = if old.after != new.after {
            TOPOLOGY_CHANGED
        } else if discriminant(&old.work) != discriminant(&new.work) {
            NODE_TYPE_CHANGED
        } else {
            (!can_become(&old.work, &new.work)).then_some(PARAMETERS_CHANGED)?
        };
        Some((result, new.handle))
    })
}

driver_functions! {
    [Init] fn cuGraphCreate(driver, graph: Out<Handle>, flags: u32) {
        require(flags == 0, "the flags must be 0")?;
        graph.set_with(|| Ok(driver.graphs.add(Graph::default())))
    }

    [InitToRelease] fn cuGraphDestroy(driver, graph: Handle) {
        driver.graphs.destroy(graph).map(drop)
    }

    [Context] fn cuGraphAddKernelNode_v2(
        driver, node: Out<Handle>, graph: Handle, after: Nodes, count: usize, params: Option<&Request>,
    ) {
        node.set_with(|| add_node(driver, graph, (after, count), params))
    }

    [Init] fn cuGraphKernelNodeSetAttribute(driver, node: Handle, attribute: u32, value: Option<&i32>) {
        const COOPERATIVE: u32 = 2;
        let is_on = *value.ok_or_else(null_pointer)? != 0;
        let mut nodes = driver.graphs.values_mut().flat_map(|graph| &mut graph.nodes);
        let node = nodes.find(|own| own.handle == node);
        let node = node.ok_or_else(|| Status::INVALID_HANDLE.violation("there is no such node"))?;
        if attribute == COOPERATIVE && is_on { make_cooperative(&mut node.work) } else { Err(Status::NOT_SUPPORTED.into()) }
    }

    [Context] fn cuGraphAddMemcpyNode(
        driver, node: Out<Handle>, graph: Handle, after: Nodes, count: usize,
        params: Option<&CopyParams>, context: Handle,
    ) {
        driver.active(context)?;
        node.set_with(|| add_node(driver, graph, (after, count), params))
    }

    [Context] fn cuGraphAddMemsetNode(
        driver, node: Out<Handle>, graph: Handle, after: Nodes, count: usize,
        params: Option<&FillParams>, context: Handle,
    ) {
        driver.active(context)?;
        node.set_with(|| add_node(driver, graph, (after, count), params))
    }

    [Init] fn cuGraphAddHostNode(
        driver, node: Out<Handle>, graph: Handle, after: Nodes, count: usize, params: Option<&HostParams>,
    ) {
        node.set_with(|| add_node(driver, graph, (after, count), params))
    }

    [Init] fn cuGraphAddEmptyNode(driver, node: Out<Handle>, graph: Handle, after: Nodes, count: usize) {
        node.set_with(|| add_node(driver, graph, (after, count), Some(&())))
    }

    [Init] fn cuGraphAddDependencies(driver, graph: Handle, from: Nodes, to: Nodes, count: usize) {
        let graph = driver.graphs.live_mut(graph)?;
        for (from, to) in from.indices(count, graph)?.into_iter().zip(to.indices(count, graph)?) {
            require(!graph.nodes[to].after.contains(&from), "the dependency exists")?;
            graph.nodes[to].after.push(from);
        }
        Ok(())
    }

    [Init] fn cuGraphGetNodes(driver, graph: Handle, out: *mut Handle, count: Option<&mut usize>) {
        let (nodes, count) = (&driver.graphs.live(graph)?.nodes, count.ok_or_else(null_pointer)?);
        if out.is_null() {
            *count = nodes.len();
            return Ok(());
        }
        for index in 0..*count {
            // SAFETY: the caller passes room for `count` handles.
            unsafe { out.add(index).write(nodes.get(index).map_or(0, |node| node.handle)) };
        }
        *count = nodes.len().min(*count);
        Ok(())
    }

    [Context] fn cuGraphInstantiateWithFlags(driver, out: Out<Handle>, graph: Handle, flags: u64) {
        // AUTO_FREE_ON_LAUNCH and USE_NODE_PRIORITY, which change nothing here.
        require(flags & !0b1001 == 0, "the flags are not for this call")?;
        let graph = driver.graphs.live(graph)?.clone();
        let order = graph.order().ok_or_else(|| Status::INVALID_VALUE.violation("a cycle"))?;
        out.set_with(|| Ok(driver.executables.add(Executable { graph, order, last: None })))
    }

    [InitToRelease] fn cuGraphExecDestroy(driver, executable: Handle) {
        driver.executables.destroy(executable).map(drop)
    }

    [Context] fn cuGraphLaunch(driver, executable: Handle, stream: Handle) {
        let stream = driver.resolve_stream(stream)?;
        driver.forbid_capture(stream)?;
        driver.launch_graph(executable, stream)
    }

    [Context] fn cuGraphUpload(driver, executable: Handle, stream: Handle) {
        driver.resolve_stream(stream)?;
        driver.executables.live(executable).map(drop)
    }

    [Context] fn cuGraphExecKernelNodeSetParams_v2(
        driver, executable: Handle, node: Handle, params: Option<&Request>,
    ) {
        set_params(driver, executable, node, params)
    }

    [Context] fn cuGraphExecMemcpyNodeSetParams(
        driver, executable: Handle, node: Handle, params: Option<&CopyParams>, context: Handle,
    ) {
        driver.active(context)?;
        set_params(driver, executable, node, params)
    }

    [Context] fn cuGraphExecMemsetNodeSetParams(
        driver, executable: Handle, node: Handle, params: Option<&FillParams>, context: Handle,
    ) {
        driver.active(context)?;
        set_params(driver, executable, node, params)
    }

    [Context] fn cuGraphExecUpdate_v2(driver, executable: Handle, graph: Handle, out: Out<UpdateResult>) {
        let new = driver.graphs.live(graph)?.clone();
        let old = &mut driver.executables.live_mut(executable)?.graph;
        let (result, node) = obstacle(old, &new).unwrap_or_default();
        out.set(UpdateResult { result, node, from_node: 0 })?;
        if result != 0 {
            return Err(Status::GRAPH_EXEC_UPDATE_FAILURE.into());
        }
        old.nodes.iter_mut().zip(new.nodes).for_each(|(old, new)| old.work = new.work);
        Ok(())
    }
}
