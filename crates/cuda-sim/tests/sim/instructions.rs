//! Single instructions at their edges, with answers worked out from the PTX ISA.

use crate::harness::Sim;

/// Each snippet leaves its result in `%h0`, `%r0` or `%d0`, whichever it mentions last.
fn check(cases: &[(&str, u64)]) {
    let sim = Sim::new();
    for (code, expected) in cases {
        let results = [("%h0", 16), ("%r0", 32), ("%d0", 64)];
        let (register, bits) =
            results.into_iter().max_by_key(|(name, _)| code.rfind(name)).unwrap();
        let out = sim.upload(&[0_u64]);
        let kernel = sim.kernel(&format!("{code}; st.b{bits} [%out], {register};"));
        assert_eq!(sim.launch(kernel, [1, 1, 0], &[out]), 0);
        let found = sim.download::<u64>(out, 1)[0];
        assert_eq!(found, *expected, "`{code}` gave {found:#x}");
    }
}

#[test]
fn integer_arithmetic_wraps_saturates_and_carries() {
    check(&[
        ("add.sat.s32 %r0, 0x7fffffff, 1", 0x7fff_ffff),
        ("mul.hi.s16 %h0, -2, 0x4001", 0xffff),
        ("mul.hi.u64 %d0, -1, -1", u64::MAX - 1),
        ("mul.wide.s32 %d0, -3, 5", -15_i64 as u64),
        ("mad.wide.u32 %d0, -1, 2, 3", 0x2_0000_0001),
        ("mul24.hi.u32 %r0, 0x1ffffff, 0x10000", 0xff_ffff),
        ("div.s32 %r0, 0x80000000, -1", 0x8000_0000),
        ("rem.s16 %h0, -7, 2", 0xffff),
        ("abs.s32 %r0, -9", 9),
        ("sad.s32 %r0, -2, 3, 10", 15),
        ("min.u16 %h0, -1, 2", 2),
        ("dp2a.lo.u32.u32 %r0, 0xffff0002, 0x09090103, 1", 65542),
        ("dp2a.hi.s32.u32 %r0, 0xffff0002, 0xff030909, 1", -248_i32 as u32 as u64),
        ("dp4a.s32.u32 %r0, 0xff020304, 0xff010101, 1", -245_i32 as u32 as u64),
        ("add.cc.u32 %r1, -1, 1; addc.u32 %r0, 5, 0", 6),
        ("sub.cc.u64 %d1, 0, 1; subc.u64 %d0, 5, 0", 4),
        ("mad.lo.cc.u32 %r1, -1, 1, 1; madc.hi.u32 %r0, -1, 2, 0", 2),
    ]);
}

#[test]
fn shifts_clamp_and_bit_fields_extend() {
    check(&[
        ("shl.b32 %r0, 1, 32", 0),
        ("shr.s32 %r0, -8, 99", 0xffff_ffff),
        ("shr.u16 %h0, -1, 15", 1),
        ("shf.l.wrap.b32 %r0, 0xf0000000, 1, 36", 0x1f),
        ("shf.r.clamp.b32 %r0, 1, 2, 36", 2),
        ("bfe.s32 %r0, 0x80000000, 28, 8", 0xffff_fff8),
        ("bfe.u64 %d0, 0xabcd, 4, 8", 0xbc),
        ("bfe.s32 %r0, -1, 4, 0", 0),
        ("bfi.b32 %r0, 0xab, -1, 28, 8", 0xbfff_ffff),
        ("bfind.s32 %r0, -3", 1),
        ("bfind.shiftamt.u32 %r0, 0", 0xffff_ffff),
        ("bmsk.clamp.b32 %r0, 4, 40", 0xffff_fff0),
        ("szext.wrap.s32 %r0, 0x18, 4", 0xffff_fff8),
        ("brev.b32 %r0, 6", 0x6000_0000),
        ("clz.b64 %r0, 1", 63),
        ("prmt.b32 %r0, 0x33221180, 0x77665544, 0x8741", 0xff77_4411),
        ("lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x1a", 0x1a),
        (
            "mov.b32 {%h1, %h2}, 0x11112222; mov.b64 %d0, {%h2, %h1, %h1, %h1}",
            0x2222_2222_2222_1111,
        ),
    ]);
}

#[test]
fn floats_round_flush_and_saturate_as_told() {
    check(&[
        ("add.rp.f32 %r0, 1.0, 1e-30", 0x3f80_0001),
        ("sub.rz.f64 %d0, 1.0, 1e-300", 0x3fef_ffff_ffff_ffff),
        ("sub.rm.f32 %r0, 1.0, 1.0", 0x8000_0000),
        ("mul.rz.f32 %r0, 1e30, 1e30", 0x7f7f_ffff),
        ("div.rn.f32 %r0, 1.0, 3.0", 0x3eaa_aaab),
        ("div.full.f32 %r0, 1.0, 3.0", 0x3eaa_aaaa),
        ("sqrt.rp.f32 %r0, 2.0", 0x3fb5_04f4),
        ("sqrt.rn.f32 %r0, -1.0", 0x7fff_ffff),
        ("mul.ftz.f32 %r0, 0f80000001, 1e30", 0x8000_0000),
        ("add.sat.f32 %r0, 0f7fc00000, 1.0", 0),
        ("min.f32 %r0, 0.0, -0.0", 0x8000_0000),
        ("max.f32 %r0, 0f7fc00000, -1.0", 0xbf80_0000),
        ("max.NaN.f32 %r0, 0f7fc00000, -1.0", 0x7fff_ffff),
        ("copysign.f32 %r0, -1.0, 2.0", 0xc000_0000),
        ("mov.b32 %r1, 0x40003c00; fma.rn.f16x2 %r0, %r1, %r1, %r1", 0x4600_4000),
        ("setp.ltu.f32 %p0, 0f7fc00000, 1.0; selp.b32 %r0, 7, 8, %p0", 7),
        ("setp.ne.f64 %p0|%p1, 0d7ff8000000000000, 1.0; selp.b32 %r0, 7, 8, %p1", 7),
        ("set.lt.f32.s32 %r0, -1, 0", 0x3f80_0000),
        ("testp.subnormal.f32 %p0, 0f00000001; mov.b32 %r0, 1; @!%p0 mov.b32 %r0, 2", 1),
    ]);
}

#[test]
fn conversions_clamp_and_treat_nan_as_the_isa_says() {
    check(&[
        ("cvt.rzi.s32.f32 %r0, 1e20", 0x7fff_ffff),
        ("cvt.rzi.s32.f32 %r0, 0f7fc00000", 0),
        ("cvt.rzi.u32.f64 %r0, 0d7ff8000000000000", 0x8000_0000),
        ("cvt.rzi.s64.f32 %d0, 0f7fc00000", 1 << 63),
        ("cvt.rni.s8.f32 %h0, -2.5", 0xfffe),
        ("cvt.rz.f32.u64 %r0, -1", 0x5f7f_ffff),
        ("cvt.rn.f16.f32 %h0, 65520.0", 0x7c00),
        ("cvt.rn.bf16.f32 %h0, 0f3f818000", 0x3f82),
        ("cvt.rn.f16x2.f32 %r0, 1.0, 2.0", 0x3c00_4000),
        ("mov.b16 %h1, 1; cvt.f32.f16 %r0, %h1", 0x3380_0000),
        ("cvt.s32.s8 %r0, 0x180", 0xffff_ff80),
        ("cvt.u16.s8 %r0, 0x80", 0xff80),
        ("cvt.sat.u8.s32 %r0, -5", 0),
        ("cvt.sat.s32.u64 %r0, -1", 0x7fff_ffff),
    ]);
}

#[test]
fn memory_operations_extend_and_update() {
    check(&[
        ("st.u8 [%out], 0x80; ld.global.nc.s8 %d0, [%out]", -128_i64 as u64),
        (
            "st.v2.u32 [%out], {1, 2}; mov.b64 %d1, %out; ld.v2.u32 {%d1, %r0}, [%d1]; st.u64 [%out], 0",
            2,
        ),
        ("st.u32 [%out], 3; atom.inc.u32 %r1, [%out], 3; ld.volatile.u32 %r0, [%out]", 0),
        ("red.global.dec.u32 [%out], 9; ld.u32 %r0, [%out]", 9),
        ("red.relaxed.gpu.min.s64 [%out], -4; fence.sc.sys; ld.u64 %d0, [%out]", -4_i64 as u64),
        ("atom.cas.b32 %r1, [%out], 1, 5; atom.cas.b32 %r1, [%out], 0, 6; ld.u32 %r0, [%out]", 6),
        ("red.global.add.f32 [%out], 0f00000001; ld.u32 %r0, [%out]", 0),
        (
            ".shared .u32 s; st.shared.u32 [s], 0; red.shared.add.f32 [s], 0f00000001; ld.u32 %r0, [s]",
            1,
        ),
        (".local .u32 v[2]; cvta.local.u64 %d1, v; st.u32 [%d1+4], 8; ld.local.u32 %r0, [v+4]", 8),
        (
            "to: .branchtargets a, b; brx.idx 1, to; a: mov.b32 %r0, 1; bra c; b: mov.b32 %r0, 2; c:",
            2,
        ),
    ]);
}
