use crate::symbols::name::readable;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn symbols_lose_their_arguments_and_keep_their_paths() {
    for (symbol, short) in [
        ("f", "f"),
        ("upload.constprop.0", "upload"),
        ("_ZN3app4loadEv.cold", "app::load"),
        ("_ZN12_GLOBAL__N_14loadEi", "load"),
        ("_ZN3app4nameB5cxx11Ev", "app::name"),
        (
            "_ZNSt6vectorIiSaIiEE9push_backERKi",
            "std::vector::push_back",
        ),
        (
            "_ZN2cl13KernelFunctorIJiEEclEi",
            "cl::KernelFunctor::operator()",
        ),
        (
            "_ZN2cl6Kernel6setArgImEENSt9enable_ifIXntsrSt10is_pointerIT_E5valueEiE4typeEjRKS4_",
            "cl::Kernel::setArg",
        ),
        ("_ZN3LoglsIiEERS_T_", "Log::operator<<"),
        ("_ZNK3PtrIiEptEv", "Ptr::operator->"),
        (
            "_ZZNK4Blur3runEiENKUliE_clEi",
            "Blur::run::{lambda#1}::operator()",
        ),
        ("_ZN3app4main17h0123456789abcdefE.llvm.123", "app::main"),
        ("?load@app@@YAXH@Z", "app::load"),
        ("??0Buffer@cl@@QEAA@XZ", "cl::Buffer::Buffer"),
        ("??$setArg@H@Kernel@cl@@QEAAHIAEBH@Z", "cl::Kernel::setArg"),
        ("?load@?A0x1b2c3d4e@@YAXXZ", "load"),
        (
            "??R<lambda_0>@?0??main@@YAHXZ@QEBA@XZ",
            "main::{lambda}::operator()",
        ),
        (
            "main::__l2::<lambda_1>::operator()",
            "main::{lambda}::operator()",
        ),
        ("`anonymous namespace'::Blur<int>::run", "Blur::run"),
        ("enqueue<fn() -> u8>", "enqueue"),
    ] {
        assert_eq!(readable(symbol), short, "{symbol}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_symbol_has_a_name(symbol in "(_ZN|_R|operator|\\?)?[0-9a-cEI_@?$`'<>()\\[\\]:. é-]{1,30}") {
        prop_assert!(!readable(&symbol).is_empty());
    }
}
