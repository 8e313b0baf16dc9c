use super::*;
use proptest::prelude::*;

const LAMBDA_IN_MAIN: &str = "_ZTSZ4mainEUlN4sycl3_V12idILi1EEEE_";

#[test]
fn a_kernel_reads_like_its_lambda_or_its_class() {
    for (name, shown) in [
        (LAMBDA_IN_MAIN, "main::{lambda(id<1>)#1}"),
        ("_ZTSN3app5ScaleIfLi3EEE", "app::Scale<float, 3>"),
        ("_ZTSZ4mainE4Once", "main::Once"),
        ("_ZTSN12_GLOBAL__N_14BlurE", "Blur"),
        (
            "_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_E3add",
            "main::add",
        ),
        (
            "_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE0_clES2_EUlNS0_7nd_itemILi1EEEE_",
            "main::{lambda(handler&)#2}::{lambda(nd_item<1>)#1}",
        ),
    ] {
        assert_eq!(readable(name), shown);
    }
}

#[test]
fn a_wrapper_reads_like_the_kernel_that_it_wraps() {
    for (name, shown) in [
        (
            "_ZTSN4sycl3_V16detail18RoundedRangeKernelINS0_4itemILi1ELb1EEELi1EZ4mainEUlNS0_2idILi1EEEE_EE",
            "main::{lambda(id<1>)#1}",
        ),
        (
            "_ZTSN4sycl3_V16detail18RoundedRangeKernelINS0_4itemILi1ELb1EEELi1EZN3app5twiceIfEEvRNS0_5queueEPT_mEUlS9_E_EE",
            "app::twice<float>::{lambda(auto:1)#1}",
        ),
        (
            "_ZTSN4sycl3_V16detail19__pf_kernel_wrapperIN3app5ScaleIfLi3EEEEE",
            "app::Scale<float, 3>",
        ),
        (
            "_ZTSN4sycl3_V16detail9reduction7MainKrnI3SumLNS2_8strategyE1EJEEE",
            "Sum (reduction)",
        ),
        (
            "_ZTSZZN4sycl3_V16detail16NDRangeReductionILNS1_9reduction8strategyE1EE3runINS1_9auto_nameELi1ENS0_3ext6oneapi12experimental10propertiesINSA_6detail20properties_type_listIJEEEEEZNS1_22reduction_parallel_forIS7_LS4_0ELi1ESF_JNS1_14reduction_implIfSt4plusIvELi0ELm1ELb0EPfEEZ4mainEUlNS0_2idILi1EEERT_E_EEEvRNS0_7handlerENS0_5rangeIXT1_EEET2_DpT3_EUlSO_DpRT0_E_SL_EEvSS_NS0_8nd_rangeIXT0_EEERT1_RT3_RSV_ENKUlSO_E_clINS0_8accessorIiLi1ELNS0_6access4modeE1026ELNS1C_6targetE2014ELNS1C_11placeholderE0ENS9_22accessor_property_listIJEEEEEEEDaSO_EUlNS0_7nd_itemILi1EEEE_",
            "main::{lambda(id<1>, auto:1&)#1} (reduction)",
        ),
        (
            "_Z18__acpp_sscp_kernelIN7hipsycl4glue15__sscp_dispatch18basic_parallel_forIZ4mainEUlNS0_4sycl2idILi1EEEE_Li1EEEEvRKT_",
            "main::{lambda(id<1>)#1}",
        ),
    ] {
        assert_eq!(readable(name), shown);
    }
}

#[test]
fn long_names_are_cut_short_and_stay_apart() {
    let name = |element| {
        format!(
            "_ZTSN7library7kernels9transformIfN7library8indexers14StridedIndexerINS3_22ContiguousRowMajorViewI{element}EEEEEE"
        )
    };
    let [first, second] = ['f', 'd'].map(|it| readable(&name(it)).into_owned());
    assert!(
        first.starts_with("transform<float, library::indexers::StridedIndexer<...>>~"),
        "{first}"
    );
    assert_ne!(first, second);
}

#[test]
fn other_names_and_other_text_stay_as_they_are() {
    for name in ["f", "saxpy", "_Zebra", "_ZTS", ""] {
        assert_eq!(readable(name), name);
    }
    let text = format!("`a` is `{LAMBDA_IN_MAIN}`, not \"{LAMBDA_IN_MAIN}\"");
    let shown = format!("`a` is `main::{{lambda(id<1>)#1}}`, not \"{LAMBDA_IN_MAIN}\"");
    assert_eq!(readable_in(&text), shown);
}

#[test]
fn only_the_braces_of_a_lambda_are_escaped_in_a_pattern() {
    assert_eq!(
        glob("{a,b}::{lambda*#1}{c,d}"),
        "{a,b}::[{]lambda*#1[}]{c,d}"
    );
    assert_eq!(glob("main::{lambda*"), "main::[{]lambda*");
}

proptest! {
    #[test]
    fn a_mangled_name_of_any_shape_gets_a_short_one(
        name in "_ZTS(N|Z|I|E|E|Ul|_|S_|T_|4main|6detail|7MainKrn|lt|cl|f|v|3é<){1,24}"
    ) {
        let shown = readable(&name);
        prop_assert!(shown == name || shown.chars().count() <= LONGEST + 3 + REDUCTION.len());
    }
}
