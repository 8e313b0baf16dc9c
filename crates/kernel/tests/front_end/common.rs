use clwhy_api::Version;
use clwhy_kernel::FrontEnd;
use clwhy_launch::program::{CompileTarget, Translation};
use clwhy_launch::signature::{Signature, Takes};

pub fn front_end() -> FrontEnd {
    FrontEnd::find().expect("these tests need clang: install the package clang")
}

/// The source as built for a 64-bit OpenCL 3.0 device with images and doubles.
pub fn translation(source: &str, options: &str) -> Translation {
    Translation {
        source: source.into(),
        options: options.into(),
        target: CompileTarget {
            version: Some(Version::new(3, 0)),
            extensions: "cl_khr_fp64 cl_nv_pragma_unroll".to_owned(),
            address_bits: 64,
            images: true,
            withheld: None,
            default_language: None,
        },
        ..Translation::default()
    }
}

pub fn only_kernel(translation: &Translation) -> Signature {
    let mut signatures = clwhy_kernel::survey(&front_end(), translation)
        .unwrap()
        .signatures;
    assert_eq!(signatures.len(), 1, "{signatures:?}");
    signatures.remove(0)
}

pub fn sizes(signature: &Signature) -> Vec<Option<u64>> {
    let size = |takes: &Takes| match takes {
        Takes::Value { size, .. } => *size,
        _ => None,
    };
    let parameters = signature.parameters.iter();
    parameters.map(|parameter| size(&parameter.takes)).collect()
}
