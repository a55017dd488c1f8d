//! Makes a shuffle read a lane that is sure to exist.

use std::collections::HashSet;

use crate::kernel::{
    BinaryOp, Builtin, Check, CompareOp, Expr, Kernel, Node, Pick, Scalar, Site, SiteId, SiteKind,
    Stmt, WarpOp, walk,
};

/// Computes each shuffle's lane, for a target that has no instruction for that.
pub fn by_lane(kernel: &mut Kernel) {
    kernel.rewrite(&mut |kernel, stmt, out| {
        let Stmt::Warp { op: WarpOp::Shuffle(pick, by), .. } = stmt else { return };
        let op = match pick {
            Pick::Present => return,
            Pick::Lane => None,
            Pick::Xor => Some(BinaryOp::Xor),
            Pick::Up => Some(BinaryOp::Sub),
            Pick::Down => Some(BinaryOp::Add),
        };
        let own = kernel.define(Scalar::Usize, Expr::Builtin(Builtin::LaneIdx, 0), out);
        let [own, lanes] = [own, kernel.define_lanes(out)]
            .map(|wide| kernel.define(Scalar::U32, Expr::Cast(wide), out));
        let other =
            op.map_or(*by, |op| kernel.define(Scalar::U32, Expr::Binary(op, own, *by), out));
        let exists = kernel.define(Scalar::Bool, Expr::Compare(CompareOp::Lt, other, lanes), out);
        (*pick, *by) =
            (Pick::Present, kernel.define(Scalar::U32, Expr::Select(exists, other, own), out));
    });
}

/// Makes it a fault if the lane of one of these shuffles is absent.
pub fn check(kernel: &mut Kernel, is_chosen: impl Fn(SiteId) -> bool) {
    kernel.rewrite(&mut |kernel, stmt, out| {
        if let Stmt::Warp { op: WarpOp::Shuffle(pick @ Pick::Lane, by), site, .. } = stmt
            && is_chosen(*site)
        {
            let lane = kernel.define(Scalar::Usize, Expr::Cast(*by), out);
            let lanes = kernel.define_lanes(out);
            let own = Site { kind: SiteKind::Index, text: "warp".into(), ..kernel.sites[site.0] };
            out.push(Stmt::Check(
                Check::Below(lane, lanes),
                SiteId(kernel.sites.len()),
                Vec::new(),
            ));
            kernel.sites.push(own);
            *pick = Pick::Present;
        }
    });
}

/// The shuffles from a numbered lane that decide which warp calls are reached, and may find no lane.
pub fn steering(kernel: &Kernel) -> HashSet<SiteId> {
    let (needed, mut sites) =
        (crate::analysis::steering(kernel, Stmt::is_warp_call), HashSet::new());
    walk(&kernel.body, &mut |stmt| {
        if let Stmt::Warp { result, op: WarpOp::Shuffle(Pick::Lane, _), site, .. } = *stmt
            && needed.contains(&Node::Value(result))
        {
            sites.insert(site);
        }
    });
    sites
}
